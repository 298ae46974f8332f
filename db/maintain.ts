import { setTimeout as delay, setImmediate } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { type Db, query } from "./database";

const EVERY_MS = 2000;
const CHECKPOINT_AFTER_BYTES = 16 * 1024 * 1024;

/** What autovacuum and the checkpointer would do, with about their thresholds. */
async function maintain(db: Db): Promise<void> {
  await db.execute(sql`select pg_stat_force_next_flush()`);
  const due = await query<{ name: string }>(
    db,
    // Each ANALYZE leaves dead rows in pg_statistic, which is itself never analysed.
    sql`select relname as name from pg_stat_all_tables
        where (schemaname = current_schema() or relname = 'pg_statistic') and n_dead_tup > 200 + 0.2 * n_live_tup
          or schemaname = current_schema() and n_mod_since_analyze > 200 + 0.2 * n_live_tup`,
  );
  for (const { name } of due) {
    await db.execute(sql`vacuum analyze ${sql.identifier(name)}`);
    // It runs on this process's only thread, so requests get a turn between tables.
    await setImmediate();
  }
  const [log] = await query<{ long: boolean }>(
    db,
    sql`select pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_AFTER_BYTES} as long from pg_control_checkpoint()`,
  );
  if (log?.long) await db.execute(sql`checkpoint`);
}

/** The embedded database has no background processes. Gives a function that stops this one. */
export function keepMaintained(db: Db): () => Promise<void> {
  const stopping = new AbortController();
  const running = (async () => {
    // A fault here also fails the product's own queries, which report it.
    while (await delay(EVERY_MS, true, { signal: stopping.signal, ref: false }).catch(() => false))
      await maintain(db).catch(() => undefined);
  })();
  return () => {
    stopping.abort();
    return running;
  };
}
