import { setTimeout as delay } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { rootCause } from "@/lib/base/errors";
import { type Db, query } from "./database";

// A migration that builds an index concurrently or fills a column runs one statement at a time, and keeps its place in
// the table `migration_progress`. docs/contributing.md says how to write one.

const INDEX = /^\s*create (?:unique )?index concurrently "?(\w+)/im;
const FILL = /^-- fill (\w+)$/m;
const FILL_BATCH = 2000;
const [BEFORE_ALL, AFTER_ALL] = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"];
const LOCK_TIMED_OUT = "55P03";
const DEADLOCK = "40P01";
const POLL_MS = 500;

export const isOnline = (statements: readonly string[]): boolean =>
  statements.some((statement) => INDEX.test(statement) || FILL.test(statement));

/** A transaction that steps back and tries again when it meets a lock, because all of intake would queue behind it. */
export async function briefly<T>(db: Db, work: (tx: Db) => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await db.transaction(async (tx) => {
        await tx.execute(sql`set local lock_timeout = '500ms'`);
        return work(tx);
      });
    } catch (error) {
      if (![LOCK_TIMED_OUT, DEADLOCK].includes(rootCause(error).code ?? "")) throw error;
      await delay(POLL_MS);
    }
  }
}

/** A build goes on in the server after its client is killed, and one that is cut short leaves an invalid index. */
async function buildIndex(db: Db, name: string, statement: string): Promise<void> {
  for (;;) {
    const [found] = await query<{ valid: boolean; building: boolean }>(
      db,
      sql`select indisvalid as valid, exists (select from pg_stat_progress_create_index
            where datname = current_database() and index_relid = indexrelid) as building
          from pg_index where indexrelid = to_regclass(${name})`,
    );
    if (found?.valid) return;
    if (found?.building) await delay(POLL_MS);
    else await db.execute(found ? sql`drop index concurrently ${sql.identifier(name)}` : sql.raw(statement));
  }
}

/** Runs the statement over one range of the table's ids after another, each committed with the place it reached. */
async function fill(db: Db, table: string, statement: string, from: string): Promise<void> {
  for (let after = from; after !== AFTER_ALL; ) {
    after = await briefly(db, async (tx) => {
      const [last] = await query<{ id: string }>(
        tx,
        sql`select id from ${sql.identifier(table)} where id > ${after} order by id offset ${FILL_BATCH - 1} limit 1`,
      );
      const through = last?.id ?? AFTER_ALL;
      await tx.execute(
        sql.raw(statement.replaceAll(":batch", `(${table}.id > '${after}' and ${table}.id <= '${through}')`)),
      );
      await tx.execute(sql`update migration_progress set filled_through = ${through}`);
      return through;
    });
  }
}

export interface OnlineOptions {
  /** Other processes may be using the database. */
  shared: boolean;
  /** Marks the migration as done. */
  record(tx: Db): Promise<unknown>;
}

export async function runOnline(
  db: Db,
  statements: readonly string[],
  { shared, record }: OnlineOptions,
): Promise<void> {
  await db.execute(
    sql.raw(
      `create table if not exists migration_progress as select 0 as done, '${BEFORE_ALL}'::uuid as filled_through`,
    ),
  );
  for (;;) {
    const [progress] = await query<{ done: number; filled_through: string }>(db, sql`select * from migration_progress`);
    const statement = progress && statements[progress.done];
    if (statement === undefined || !progress) break;
    const [index, filled] = [INDEX.exec(statement)?.[1], FILL.exec(statement)?.[1]];
    if (filled) await fill(db, filled, statement, progress.filled_through);
    else if (index && shared) await buildIndex(db, index, statement);
    await briefly(db, async (tx) => {
      if (!filled && !(index && shared)) await tx.execute(sql.raw(statement.replace(/ concurrently/i, "")));
      await tx.execute(sql`update migration_progress set done = done + 1, filled_through = ${BEFORE_ALL}`);
    });
  }
  await briefly(db, async (tx) => {
    await tx.execute(sql`drop table migration_progress`);
    await record(tx);
  });
}
