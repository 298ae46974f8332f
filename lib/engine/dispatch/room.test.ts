import { randomBytes } from "node:crypto";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { transact } from "@/lib/ledger/context";
import { worldForTest } from "@/test/support/world";
import { claim } from "./claim";
import { readOutlook } from "./plan";

const EVENTUALLY = { timeout: 60_000, interval: 20 };

/** Leaves the requests to addresses with this prefix unanswered, until the function that it gives is called. */
function keepWaiting(fake, prefix) {
  let answer = () => {};
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  fake.respond(({ to }) => (to.startsWith(prefix) ? answered : undefined));
  return answer;
}

const arrived = (fake, prefix) => fake.requests.filter(({ to }) => to.startsWith(prefix)).length;

test("with every ordinary slot at a slow provider, a sign-up still goes, and is recorded before the pass ends", async () => {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 8 } } } });
  const answer = keepWaiting(world.fake, "slow");
  await world.sendMany(30, "slow");
  const pass = world.dispatch();
  await expect.poll(() => arrived(world.fake, "slow"), EVENTUALLY).toBe(7);
  await world.verify("signup@example.com");
  await expect.poll(world.states, EVENTUALLY).toEqual({ accepted: 1, sending: 7, pending_delivery: 23 });
  answer();
  expect((await pass).attempts).toBe(31);
});

test.each([
  [["unavailable", "unavailable"], 14],
  [["unavailable", "unavailable", "accept", "unavailable", "unavailable"], 14],
  [["unavailable", "unavailable", "unavailable"], 8],
  [["error"], 14],
  [["error", "unavailable", "error"], 8],
])("at full speed, the replies %j leave room for %i requests at once", async (kinds, room) => {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 16 } } } });
  await world.sendMany(40, "quick");
  await world.dispatch();
  for (const [number, kind] of kinds.entries()) {
    world.fake.script(`scripted${number}@example.com`, [{ kind }]);
    await world.send(`scripted${number}@example.com`);
    await world.dispatch();
  }
  const answer = keepWaiting(world.fake, "slow");
  await world.sendMany(30, "slow");
  const pass = world.dispatch();
  await expect.poll(world.states, EVENTUALLY).toHaveProperty("sending");
  const { sending } = await world.states();
  answer();
  await pass;
  expect(sending).toBe(room);
});

test("large mail goes a few at a time, and small mail passes it", async () => {
  const world = await worldForTest({ fakes: { main: { type: "resend" } } });
  const answer = keepWaiting(world.fake, "large");
  const attachments = [{ filename: "scan.pdf", content: Buffer.alloc(5_000_000).toString("base64") }];
  for (let number = 0; number < 5; number++) await world.send(`large${number}@example.com`, { attachments });
  await world.sendMany(20, "small");
  const pass = world.dispatch();
  await expect.poll(world.states, EVENTUALLY).toEqual({ accepted: 20, sending: 2, pending_delivery: 3 });
  answer();
  await pass;
  expect(world.fake.mailbox.filter((mail) => mail.attachments?.[0].content === attachments[0].content)).toHaveLength(5);
});

test("passes that overlap share the slots", async () => {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 2 } } } });
  const answer = keepWaiting(world.fake, "person");
  await world.sendMany(10);
  const passes = [world.dispatch(), world.dispatch(), world.dispatch()];
  await world.verify("signup@example.com");
  await expect.poll(world.states, EVENTUALLY).toEqual({ accepted: 1, sending: 1, pending_delivery: 9 });
  answer();
  await Promise.all(passes);
  expect(world.fake.requests).toHaveLength(11);
});

test("a claim reads only the rows that it takes, though the statistics were taken on an empty queue", async () => {
  const world = await worldForTest();
  await world.sendMany(1000);
  await world.rows("alter table deliveries set (autovacuum_enabled = false)");
  await world.rows("update deliveries set state = 'delivered'");
  await world.rows("vacuum analyze deliveries");
  await world.sendMany(2000);
  const [{ rows }] = await transact(world.ctx, async (tx) => {
    const read = sql`select (seq_tup_read + idx_tup_fetch)::int as rows from pg_stat_xact_user_tables where relname = 'deliveries'`;
    const [before] = await tx.db.execute(read);
    await claim(tx, await readOutlook(tx), "main", { slots: 10, ordinarySlots: 10, bytes: 1 });
    return (await tx.db.execute(read)).map((after) => ({ rows: after.rows - before.rows }));
  });
  expect(await world.states()).toMatchObject({ sending: 10 });
  expect(rows).toBeLessThan(50);
});

test("a claim reads none of the large mail that it looks at", async () => {
  const world = await worldForTest({ fakes: { main: { type: "resend" } } });
  const attachments = [{ filename: "scan.pdf", content: randomBytes(1_000_000).toString("base64") }];
  for (let number = 0; number < 8; number++) await world.send(`large${number}@example.com`, { attachments });
  const blocks = await transact(world.ctx, async (tx) => {
    const read = sql`select pg_stat_get_xact_blocks_fetched(reltoastrelid)::int as blocks from pg_class where oid = 'contents'::regclass`;
    const [before] = await tx.db.execute(read);
    await claim(tx, await readOutlook(tx), "main", { slots: 10, ordinarySlots: 10, bytes: 1 });
    const [after] = await tx.db.execute(read);
    return after.blocks - before.blocks;
  });
  expect(await world.states()).toEqual({ sending: 1, pending_delivery: 7 });
  expect(blocks).toBe(0);
});
