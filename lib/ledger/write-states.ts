import { sql } from "drizzle-orm";
import { anyId, query } from "@/db/database";
import { assignments, fieldsOf, rowSet } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import type { Context } from "./context";

export interface Move<Row> {
  before: Row;
  after: Row;
}

type Versioned = { id: string; version: number };

/** Writes each row that still has the version it was read at, and gives the ids of those written. */
async function writeMoves(
  { db }: Context,
  table: typeof deliveries | typeof verifications,
  moves: readonly Move<Versioned & Record<string, unknown>>[],
): Promise<Set<string>> {
  if (moves.length === 0) return new Set();
  const changed = fieldsOf(table).filter((field) => moves.some(({ before, after }) => before[field] !== after[field]));
  const values = changed.filter((field) => field !== "version");
  // The row set carries the version that was read.
  const rows = moves.map(({ before, after }) => ({ ...after, version: before.version }));
  const { source } = rowSet(table as typeof deliveries, ["id", "version", ...values], rows as DeliveryRow[], "next");
  const written = await query<{ id: string }>(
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
  return new Set(written.map(({ id }) => id));
}

export const writeDeliveries = (tx: Context, moves: readonly Move<DeliveryRow>[]): Promise<Set<string>> =>
  writeMoves(tx, deliveries, moves);

export const writeVerifications = (tx: Context, moves: readonly Move<VerificationRow>[]): Promise<Set<string>> =>
  writeMoves(tx, verifications, moves);
