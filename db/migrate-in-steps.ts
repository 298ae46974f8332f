import { sql } from "drizzle-orm";
import { type Db, query } from "./database";

// A migration that fills a large table runs one statement at a time, and keeps its place in the table
// `migration_progress`, so that a kill loses little. docs/contributing.md says how to write one.

const FILL = /^-- fill (\w+)$/m;
const FILL_BATCH = 5000;
const [BEFORE_ALL, AFTER_ALL] = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"];

/** Is told how far an upgrade has come, in a few words. */
export type Progress = (words: string) => void;

export async function hasSteps(db: Db, statements: readonly string[]): Promise<boolean> {
  const [begun] = await query<{ exists: boolean }>(
    db,
    sql`select to_regclass('migration_progress') is not null as exists`,
  );
  return Boolean(begun?.exists) || statements.some((statement) => FILL.test(statement));
}

/** Runs the statement over one range of the table's ids after another, each committed with the place it reached. */
async function fill(db: Db, table: string, statement: string, from: string, progress: Progress): Promise<void> {
  const rowsAfter = (id: string) => sql`from ${sql.identifier(table)} where id > ${id}`;
  const [{ left = 0 } = {}] = await query<{ left: number }>(db, sql`select count(*)::int as left ${rowsAfter(from)}`);
  for (let [after, done] = [from, 0]; after !== AFTER_ALL; done += FILL_BATCH) {
    progress(`${done} of ${left} ${table}`);
    after = await db.transaction(async (tx) => {
      const [last] = await query<{ id: string }>(
        tx,
        sql`select id ${rowsAfter(after)} order by id offset ${FILL_BATCH - 1} limit 1`,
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

/** `record` marks the migration as done. */
export async function runInSteps(
  db: Db,
  statements: readonly string[],
  record: (tx: Db) => Promise<unknown>,
  progress: Progress,
): Promise<void> {
  await db.execute(
    sql.raw(
      `create table if not exists migration_progress as select 0 as done, '${BEFORE_ALL}'::uuid as filled_through`,
    ),
  );
  // A killed upgrade to 0.2.0 may have left an index half built.
  const halfBuilt = await query<{ name: string }>(
    db,
    sql`select indexrelid::regclass::text as name from pg_index where not indisvalid and indrelid = any('{messages,deliveries,events,suppressions}'::regclass[])`,
  );
  for (const { name } of halfBuilt) await db.execute(sql.raw(`drop index ${name}`));
  const [place] = await query<{ done: number; filled_through: string }>(db, sql`select * from migration_progress`);
  for (const [index, statement] of [...statements.entries()].slice(place?.done)) {
    const step = `step ${index + 1} of ${statements.length}`;
    const [table, from] = [FILL.exec(statement)?.[1], index === place?.done ? place.filled_through : BEFORE_ALL];
    progress(step);
    if (table) await fill(db, table, statement, from, (words) => progress(`${step}, ${words}`));
    await db.transaction(async (tx) => {
      if (!table) await tx.execute(sql.raw(statement));
      await tx.execute(sql`update migration_progress set done = done + 1, filled_through = ${BEFORE_ALL}`);
    });
  }
  await db.transaction(async (tx) => {
    await tx.execute(sql`drop table migration_progress`);
    await record(tx);
  });
}
