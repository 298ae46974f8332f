import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";

test("the embedded database records replies in batches, and vacuums, analyses and checkpoints itself", async () => {
  const world = await worldForTest({ embedded: true });
  await world.sendMany(400);
  await world.dispatch();
  const [{ transactions }] = await world.rows("select count(distinct xmin::text)::int as transactions from receipts");
  expect(transactions).toBeLessThan(300);

  const state =
    "select n_dead_tup < 300 as tidy, last_analyze is not null as analysed from pg_stat_user_tables where relname = 'deliveries'";
  await expect.poll(() => world.rows(state), { timeout: 60_000 }).toEqual([{ tidy: true, analysed: true }]);

  const [{ before }] = await world.rows("select pg_current_wal_insert_lsn()::text as before");
  await world.rows("select pg_logical_emit_message(false, 'filler', repeat('x', 17 * 1024 * 1024))");
  await world.rows("do $$ begin for turn in 1..20 loop analyze deliveries; end loop; end $$");
  const upkeep = `select redo_lsn > '${before}' as checkpointed, n_dead_tup < 400 and last_vacuum is not null as tidy
    from pg_control_checkpoint(), pg_stat_all_tables where relname = 'pg_statistic'`;
  await expect.poll(() => world.rows(upkeep), { timeout: 60_000 }).toEqual([{ checkpointed: true, tidy: true }]);
});
