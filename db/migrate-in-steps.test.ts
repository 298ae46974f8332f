import { expect, test } from "vitest";
import { lockName } from "@/db/database";
import { worldForTest } from "@/test/support/world";
import { readMigrations, runMigrations } from "./migrate";

const next = (...statements) => [...readMigrations(), { sql: statements, hash: "next" }];

const FILL = next(
  "alter table messages add column fills integer not null default 0",
  "-- fill messages\nupdate messages set fills = fills + gate(id) where :batch",
);

/** 12,000 messages, and a function that stops at the 11,000th for as long as the test holds the lock `gate`. */
async function ledgerWithGate() {
  const world = await worldForTest();
  await world.send("first@example.com");
  await world.rows(`insert into messages (id, created_at, key_hash, address_hash, local_part_hash, content_hash, envelope)
    select lpad(to_hex(n), 32, '0')::uuid, now(), n, '', '', '', '' from generate_series(1, 11999) as n`);
  await world.rows(`create function gate(id uuid) returns integer immutable language plpgsql as $$ begin
    if id = lpad(to_hex(11000), 32, '0')::uuid then perform pg_advisory_xact_lock_shared(hashtextextended('gate', 0)); end if;
    return 1; end $$`);
  const stopped = "from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  /** Starts a migration, and kills it at the gate. */
  const killHalfway = (migrations) =>
    world.ctx.reports.transaction(async (holder) => {
      await lockName(holder, "gate");
      const ended = runMigrations(world.ctx.db, migrations).catch((error) => error);
      await expect.poll(() => world.rows(`select ${stopped}`), { timeout: 60_000 }).toHaveLength(1);
      await expect
        .poll(() => world.rows(`select pg_terminate_backend(pid) ${stopped}`), { timeout: 60_000 })
        .toHaveLength(1);
      expect(await ended).toBeInstanceOf(Error);
    });
  return { world, killHalfway };
}

test("after a kill, a fill goes on from its last batch and says how far it is", async () => {
  const { world, killHalfway } = await ledgerWithGate();
  await killHalfway(FILL);
  const fills = () => world.rows("select fills, count(*)::int from messages group by 1 order by 1");
  expect(await fills()).toEqual([
    { fills: 0, count: 2000 },
    { fills: 1, count: 10_000 },
  ]);
  const other = await world.openProcess();
  const told = [];
  const ran = await Promise.all(
    [world.ctx, other.ctx].map(({ db }) => runMigrations(db, FILL, (words) => told.push(words))),
  );
  expect(told.at(-1)).toMatch(/step 2 of 2, 0 of 2000 messages$/);
  expect(ran.sort()).toEqual([0, 1]);
  expect(await fills()).toEqual([{ fills: 1, count: 12_000 }]);
});

test("an index that an earlier version left half built is made again", async () => {
  const { world } = await ledgerWithGate();
  const statement = "CREATE UNIQUE INDEX messages_gate ON messages (address_hash)";
  await expect(world.rows(statement.replace("INDEX", "INDEX CONCURRENTLY"))).rejects.toThrow();
  await world.rows("update messages set address_hash = id::text");
  await world.rows("create table migration_progress as select 0 as done, gen_random_uuid() as filled_through");
  expect(await runMigrations(world.ctx.db, next(statement))).toBe(1);
  expect(await world.rows("select indisvalid from pg_index where indexrelid = 'messages_gate'::regclass")).toEqual([
    { indisvalid: true },
  ]);
});
