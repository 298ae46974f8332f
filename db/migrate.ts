import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { is, sql } from "drizzle-orm";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { packageRoot } from "@/lib/base/package-root";
import { type Db, query } from "./database";
import type { Progress } from "./migrate-in-steps";
import { hasSteps, runInSteps } from "./migrate-in-steps";

const POLL_MS = 200;

async function appliedCount(db: Db, known: number): Promise<number> {
  const [table] = await query<{ exists: boolean }>(db, sql`select to_regclass('migrations') is not null as exists`);
  const applied = table?.exists ? (await query(db, sql`select number from migrations`)).length : 0;
  if (applied <= known) return applied;
  throw new Error(
    `The database has ${applied} migrations and this program knows ${known}: a newer Sendledger has run on it. Upgrade this one.`,
  );
}

/**
 * Runs `work` in one process at a time. The lock is a transaction's, since PgBouncer breaks a session's, and stands on
 * a connection of its own. Others poll for it, since a statement that waited would keep vacuum from the upgrade's dead rows.
 */
async function alone<T>(pool: Db, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const done = await pool.transaction(async (holder) => {
      const [lock] = await query<{ taken: boolean }>(
        holder,
        sql`select pg_try_advisory_xact_lock(hashtextextended('upgrade', 0)) as taken`,
      );
      // This also lets go of the snapshot of the statement above.
      await holder.execute(sql`set local idle_in_transaction_session_timeout = 0`);
      return lock?.taken ? { result: await work() } : null;
    });
    if (done) return done.result;
    await delay(POLL_MS);
  }
}

/** Runs those of `known` that have not run, and gives their number. */
export async function runMigrations(
  db: Db,
  known: readonly MigrationMeta[],
  progress: Progress = () => undefined,
): Promise<number> {
  if ((await appliedCount(db, known.length)) === known.length) return 0;
  // Otherwise it is the embedded database or a restore's transaction, which nobody else is using.
  const shared = is(db, PostgresJsDatabase);
  const upgrade = async (): Promise<number> => {
    const applied = await appliedCount(db, known.length);
    // "If not exists" looks in the first schema of the path alone, and the ledger may be in a later one.
    if (applied === 0)
      await db.execute(sql`create table if not exists migrations (number integer primary key, hash text not null)`);
    const pending = [...known.entries()].slice(applied);
    for (const [number, { sql: statements, hash }] of pending) {
      const record = (tx: Db): Promise<unknown> => tx.execute(sql`insert into migrations values (${number}, ${hash})`);
      const told: Progress = (words) => progress(`migration ${number + 1} of ${known.length}, ${words}`);
      if (await hasSteps(db, statements)) await runInSteps(db, statements, record, told);
      else
        await db.transaction(async (tx) => {
          for (const statement of statements) await tx.execute(sql.raw(statement));
          await record(tx);
        });
    }
    return pending.length;
  };
  return shared ? alone(db, upgrade) : upgrade();
}

/** Released migrations name the schema `public`, and build indexes concurrently, which no transaction may do. */
export const readMigrations = (): MigrationMeta[] =>
  readMigrationFiles({ migrationsFolder: path.join(packageRoot(), "drizzle") }).map((migration) => ({
    ...migration,
    sql: migration.sql.map((statement) => statement.replaceAll('"public".', "").replace("INDEX CONCURRENTLY", "INDEX")),
  }));

/**
 * Brings the schema up to date, and gives the number of migrations that it ran. Drizzle's own migrator takes no lock,
 * runs everything in one transaction, and does not notice a schema newer than the program.
 */
export const migrate = (db: Db, { upTo, progress }: { upTo?: number; progress?: Progress } = {}): Promise<number> =>
  runMigrations(db, readMigrations().slice(0, upTo), progress);
