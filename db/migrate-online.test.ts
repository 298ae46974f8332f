import { expect, test } from "vitest";
import { lockName } from "@/db/database";
import { worldForTest } from "@/test/support/world";
import { readMigrations, runMigrations } from "./migrate";

const next = (...statements) => [...readMigrations(), { sql: statements, hash: "next" }];

const FILL = next(
  "alter table messages add column fills integer not null default 0",
  "-- fill messages\nupdate messages set fills = fills + gate(id) where :batch",
);

/** 5,000 messages, and a function that stops at the 4,500th for as long as the test holds the lock `gate`. */
async function ledgerWithGate() {
  const world = await worldForTest();
  await world.send("first@example.com");
  await world.rows(`insert into messages (id, created_at, key_hash, address_hash, local_part_hash, content_hash, envelope)
    select lpad(to_hex(n), 32, '0')::uuid, now(), n, '', '', '', '' from generate_series(1, 4999) as n`);
  await world.rows(`create function gate(id uuid) returns integer immutable language plpgsql as $$ begin
    if id = lpad(to_hex(4500), 32, '0')::uuid then perform pg_advisory_xact_lock_shared(hashtextextended('gate', 0)); end if;
    return 1; end $$`);
  const stopped = "from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  /** Starts a migration, takes in mail while it stands at the gate, and kills it there. */
  const killHalfway = (migrations) =>
    world.ctx.reports.transaction(async (holder) => {
      await lockName(holder, "gate");
      const ended = runMigrations(world.ctx.db, migrations).catch((error) => error);
      await expect.poll(() => world.rows(`select ${stopped}`), { timeout: 60_000 }).toHaveLength(1);
      expect((await world.send("meanwhile@example.com")).state).toBe("pending_delivery");
      await expect
        .poll(() => world.rows(`select pg_terminate_backend(pid) ${stopped}`), { timeout: 60_000 })
        .toHaveLength(1);
      expect(await ended).toBeInstanceOf(Error);
    });
  return { world, killHalfway };
}

test("a fill leaves intake running, and after a kill goes on from its last batch", async () => {
  const { world, killHalfway } = await ledgerWithGate();
  await killHalfway(FILL);
  const fills = () => world.rows("select fills, count(*)::int from messages group by 1 order by 1");
  expect(await fills()).toEqual([
    { fills: 0, count: 1001 },
    { fills: 1, count: 4000 },
  ]);
  const other = await world.openProcess();
  const ran = await Promise.all([world.ctx, other.ctx].map(({ db }) => runMigrations(db, FILL)));
  expect(ran.sort()).toEqual([0, 1]);
  expect(await fills()).toEqual([{ fills: 1, count: 5001 }]);
});

test("an index is built with intake running, and a build that was killed is made again", async () => {
  const { world, killHalfway } = await ledgerWithGate();
  const migrations = next('CREATE INDEX CONCURRENTLY "messages_gate" ON "messages" (gate(id))');
  const valid = () => world.rows("select indisvalid from pg_index where indexrelid = 'messages_gate'::regclass");
  await killHalfway(migrations);
  expect(await valid()).toEqual([{ indisvalid: false }]);
  expect(await runMigrations(world.ctx.db, migrations)).toBe(1);
  expect(await valid()).toEqual([{ indisvalid: true }]);
});
