import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";

test("the embedded database vacuums and analyses itself as mail goes through", async () => {
  const world = await worldForTest({ embedded: true });
  await world.sendMany(400);
  await world.dispatch();
  const state =
    "select n_dead_tup < 300 as tidy, last_analyze is not null as analysed from pg_stat_user_tables where relname = 'deliveries'";
  await expect.poll(() => world.rows(state), { timeout: 60_000 }).toEqual([{ tidy: true, analysed: true }]);
});
