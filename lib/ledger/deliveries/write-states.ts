import { getTableName, sql } from "drizzle-orm";
import { anyId, query } from "@/db/database";
import { assignments, fieldsOf, rowSet } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import type { Context } from "../context";

export interface Move<Row> {
  before: Row;
  after: Row;
}

type Versioned = { id: string; version: number };

/** Throws if a row no longer has the version it was read at, which its lock should have made impossible. */
async function writeMoves(
  { db }: Context,
  table: typeof deliveries | typeof verifications,
  moves: readonly Move<Versioned & Record<string, unknown>>[],
): Promise<void> {
  if (moves.length === 0) return;
  const changed = fieldsOf(table).filter((field) => moves.some(({ before, after }) => before[field] !== after[field]));
  const values = changed.filter((field) => field !== "version");
  // The row set carries the version that was read.
  const rows = moves.map(({ before, after }) => ({ ...after, version: before.version }));
  const { source } = rowSet(table as typeof deliveries, ["id", "version", ...values], rows as DeliveryRow[], "next");
  const written = await query(
    db,
    // The list of ids looks redundant, but it keeps the planner on the primary key.
    sql`update ${table} set version = next.version + 1${values.length > 0 ? sql`, ${assignments(table, values, "next")}` : sql``}
        from ${source}
        where ${table.id} = next.id and ${table.version} = next.version and ${anyId(
          table.id,
          rows.map(({ id }) => id),
        )}
        returning next.id`,
  );
  if (written.length < moves.length) throw new Error(`A row of ${getTableName(table)} was changed without its lock.`);
}

export const writeDeliveries = (tx: Context, moves: readonly Move<DeliveryRow>[]): Promise<void> =>
  writeMoves(tx, deliveries, moves);

export const writeVerifications = (tx: Context, moves: readonly Move<VerificationRow>[]): Promise<void> =>
  writeMoves(tx, verifications, moves);
