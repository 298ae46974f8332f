import { getTableName, sql } from "drizzle-orm";
import { type Db, query } from "./database";
import { migrate } from "./migrate";
import * as counts from "./schema/counts";

/** One line of a backup. Rows are JSON text as Postgres writes it, so either database can read the other's. */
export type DumpLine =
  | { format: "sendledger-backup"; migrations: number }
  | { table: string; rows: string }
  | { end: true; rowCount: number };

const ROWS_A_LINE = 500;

/** Loading the other tables marks every period as stale, so these are made again. */
const DERIVED: string[] = Object.values(counts).map(getTableName);

/** Tables that others refer to come first. */
async function tablesOf(db: Db): Promise<string[]> {
  const rows = await query<{ name: string }>(
    db,
    sql`select relname as name from pg_class
        where relkind = 'r' and relnamespace = quote_ident(current_schema())::regnamespace and relname <> 'migrations'
        order by exists (select from pg_constraint where conrelid = pg_class.oid and contype = 'f'), relname`,
  );
  return rows.map(({ name }) => name);
}

/** Call it in a transaction, which its cursors need. */
export async function* dump(tx: Db): AsyncGenerator<DumpLine> {
  yield { format: "sendledger-backup", migrations: (await query(tx, sql`select from migrations`)).length };
  let rowCount = 0;
  for (const table of await tablesOf(tx)) {
    if (DERIVED.includes(table)) continue;
    await tx.execute(
      sql`declare dumped no scroll cursor for select row_to_json(each_row)::text as row from ${sql.identifier(table)} each_row`,
    );
    for (;;) {
      const rows = await query<{ row: string }>(tx, sql.raw(`fetch ${ROWS_A_LINE} from dumped`));
      if (rows.length === 0) break;
      rowCount += rows.length;
      yield { table, rows: `[${rows.map(({ row }) => row).join(",")}]` };
    }
    await tx.execute(sql`close dumped`);
  }
  yield { end: true, rowCount };
}

async function prepareFor(tx: Db, first: DumpLine): Promise<void> {
  if (!("format" in first) || first.format !== "sendledger-backup")
    throw new Error("The file is not a Sendledger backup.");
  if ((await tablesOf(tx)).length > 0) {
    throw new Error(
      "The database is not empty. Restore into a new one: another SENDLEDGER_DATA_DIR, or an empty Postgres database.",
    );
  }
  // To the backup's own schema first. Later migrations then treat its rows as they would have where they were.
  if ((await migrate(tx, { upTo: first.migrations })) < first.migrations)
    throw new Error("The backup is from a newer Sendledger. Upgrade this one.");
}

/** Loads a backup into an empty database and brings it up to date. Call it in a transaction: it may fail at the end. */
export async function load(tx: Db, lines: AsyncIterable<DumpLine>): Promise<number> {
  let rowCount: number | undefined;
  for await (const line of lines) {
    if (rowCount === undefined) {
      await prepareFor(tx, line);
      rowCount = 0;
    } else if ("table" in line) {
      const table = sql.identifier(line.table);
      rowCount += (
        await query(
          tx,
          sql`insert into ${table} select * from json_populate_recordset(null::${table}, ${line.rows}::text::json) returning 1`,
        )
      ).length;
    } else if ("end" in line && line.rowCount === rowCount) {
      await migrate(tx);
      return rowCount;
    }
  }
  throw new Error("The backup is cut short.");
}
