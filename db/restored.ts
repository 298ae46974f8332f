import { sql } from "drizzle-orm";
import { SettingsError } from "@/lib/base/errors";
import { type Db, query } from "./database";
import { overlaidDumps } from "./schema/restores";

/** Every release has had at least these. pg_dump writes them last, after all rows, indexes and triggers. */
const FOREIGN_KEYS = 4;

/** psql goes on after an error and exits 0, so nothing else tells the person that a restore went wrong. */
export const notWhole = (cause: string): SettingsError =>
  new SettingsError(
    `The ledger is not whole: ${cause}. Stop every process, drop the database, create it again, and restore the dump before anything else connects to it.`,
  );

export async function refuseOverlaidDump(db: Db): Promise<void> {
  const [overlaid] = await db.select().from(overlaidDumps).limit(1);
  if (overlaid) throw notWhole("a dump was loaded into a database in which Sendledger had already made its tables");
}

/** Call it before migrating, which would make a new ledger where none was restored. */
export async function refusePartialDump(db: Db): Promise<void> {
  const [found] = await query<{ foreignKeys: number }>(
    db,
    sql`select (select count(*)::int from pg_constraint where contype = 'f' and connamespace = relnamespace) as "foreignKeys"
        from pg_class where oid = to_regclass('migrations')`,
  );
  if (!found)
    throw new SettingsError(
      "The database holds no ledger. Check that the dump was restored into the one that DATABASE_URL names.",
    );
  if (found.foreignKeys < FOREIGN_KEYS) throw notWhole("its dump was cut short, or was not loaded to the end");
}
