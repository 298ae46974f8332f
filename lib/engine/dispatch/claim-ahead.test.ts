import { expect, onTestFinished, test } from "vitest";
import { transact } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { unclaim } from "@/lib/ledger/unclaim";
import { worldForTest } from "@/test/support/world";
import { claim } from "./claim";

const EVENTUALLY = { timeout: 60_000, interval: 20 };
/** Of a `concurrency` of 40. */
const SLOTS = 35;
const AHEAD = 40;
const QUICK = 120;

const rowsOf = (world, ids) =>
  world.rows(`select to_jsonb(deliveries) - 'version' as row,
      (select count(*)::int from attempts where message_id = deliveries.id) as attempts
    from deliveries where id = any('{${ids}}') or copy_of = any('{${ids}}') order by id`);

/** A worker that has found its provider quick, whose slots are now all taken by requests that hang. */
async function stalled({ quick = QUICK, slots = SLOTS, ahead = AHEAD } = {}) {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 40 } } } });
  const groups = [];
  for (const [count, prefix] of [
    [quick, "quick"],
    [slots, "slow"],
    [10, "next"],
  ]) {
    groups.push(await world.sendMany(count, prefix, { collapseKey: "parcel" }));
    world.clock.advance(1);
  }
  const copied = await world.send("next-lead@example.com", { cc: ["next-copy@example.com"] });
  world.clock.advance(1);
  await world.sendMany(70, "last");
  const next = [...groups[2], copied].map(({ id }) => id);
  const before = await rowsOf(world, next);

  const hanging = [];
  let hangs = true;
  world.fake.respond(({ to }) =>
    hangs && !/^quick|^signup/.test(to) ? new Promise((answer) => hanging.push(answer)) : undefined,
  );
  const answerAll = () => {
    hangs = false;
    for (const answer of hanging.splice(0)) answer();
  };
  const stop = new AbortController();
  const running = world.runtime.dispatcher.run(stop.signal, async () => {});
  onTestFinished(() => {
    stop.abort();
    answerAll();
    return running;
  });
  const untilSending = (count) => expect.poll(async () => (await world.states()).sending ?? 0, EVENTUALLY).toBe(count);
  await expect.poll(() => hanging.length, EVENTUALLY).toBe(slots);
  await expect.poll(async () => (await world.states()).accepted, EVENTUALLY).toBe(quick);
  await untilSending(slots + ahead);
  return { world, next, before, hanging, answerAll, stop, running, untilSending };
}

test.each([
  ["100 ms pass", ({ world }) => world.clock.advance(100)],
  ["its stream is paused", ({ world }) => world.post("/streams/shipment/pause")],
  ["its provider is paused", ({ world }) => world.post("/providers/main/pause")],
  ["the process is told to stop", ({ stop }) => stop.abort()],
])("mail claimed ahead is as if never claimed once %s", async (_, interrupt) => {
  const worker = await stalled();
  const { world, next, before } = worker;
  expect(await rowsOf(world, next)).not.toEqual(before);
  await interrupt(worker);
  await worker.untilSending(SLOTS);
  expect(await rowsOf(world, next)).toEqual(before);
  expect(world.fake.requests).toHaveLength(QUICK + SLOTS);

  worker.stop.abort();
  worker.answerAll();
  await worker.running;
  for (const what of ["streams/shipment", "providers/main"]) await world.post(`/${what}/resume`);
  await world.drain();
  expect(await world.states()).toEqual({ accepted: 237 });
  expect(world.fake.requests).toHaveLength(236);
  expect(await world.rows("select distinct number, outcome from attempts")).toEqual([
    { number: 1, outcome: "accepted" },
  ]);
});

test.each([
  ["at full speed", { quick: QUICK, slots: SLOTS, ahead: AHEAD }],
  ["in the slow start", { quick: 8, slots: 10, ahead: 10 }],
])("after a 429 %s, nothing that was claimed ahead leaves", async (_, stage) => {
  const { world, next, before, hanging, untilSending } = await stalled(stage);
  hanging.pop()({ kind: "throttle", retryAfter: "20" });
  await untilSending(stage.slots - 1);
  expect(await rowsOf(world, next)).toEqual(before);
  expect(world.fake.requests).toHaveLength(stage.quick + stage.slots);
});

test("a sign-up passes what was claimed ahead, and a notice superseded meanwhile is closed unsent", async () => {
  const { world, next, untilSending } = await stalled();
  await world.verify("signup@example.com");
  await expect.poll(world.states, EVENTUALLY).toMatchObject({ accepted: QUICK + 1, sending: SLOTS + AHEAD });
  await world.send("next0@example.com", { collapseKey: "parcel" });
  world.clock.advance(100);
  await untilSending(SLOTS);
  expect(await world.message(next[0])).toMatchObject({ state: "closed", reason: "superseded" });
  expect(world.fake.requests.filter(({ to }) => to.startsWith("next"))).toEqual([]);
});

test("a retry that is given back keeps its attempts, and giving it back again cannot undo another's claim", async () => {
  const world = await worldForTest();
  world.fake.script("ann@example.com", [{ kind: "unavailable" }]);
  const { id } = await world.send("ann@example.com");
  await world.dispatch();
  world.clock.advance(600_000);
  const claimOne = async () =>
    (await claim(world.ctx, await readHoldsAndPauses(world.ctx), "main", { slots: 1, ordinarySlots: 1, bytes: 1 }))
      .claimed;
  const before = await rowsOf(world, [id]);
  const first = await claimOne();
  await transact(world.ctx, (tx) => unclaim(tx, first));
  expect(await rowsOf(world, [id])).toEqual(before);

  world.clock.advance(1);
  await claimOne();
  await transact(world.ctx, (tx) => unclaim(tx, first));
  expect(await rowsOf(world, [id])).toMatchObject([{ row: { state: "sending", attempt_count: 2 }, attempts: 2 }]);
});
