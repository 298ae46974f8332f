import { expect, test } from "vitest";
import { HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { poll } from "@/lib/engine/reconcile/poll";
import { afterRestore } from "@/lib/operations/maintenance/after-restore";
import { asApp } from "@/test/support/apps";
import { worldForTest } from "@/test/support/world";

const person = (number) => `person${number}@example.com`;

function resendWorld({ main = {}, shipment = {}, limit = undefined, ...settings } = {}) {
  return worldForTest({
    fakes: { main: { type: "resend", limit }, relay: { type: "postmark" } },
    settings: {
      providers: { main: { ratePerSecond: limit ? undefined : 5, ...main } },
      streams: { shipment },
      ...settings,
    },
  });
}

/** The calls that a fake has had, each with its first item and its number of items. */
const callsAt = ({ requests }) =>
  requests
    .filter((request, index) => !request.batch || request.batch !== requests[index - 1]?.batch)
    .map((first) => ({ ...first, size: first.batch?.size ?? 1 }));

const sizesAt = (fake) => callsAt(fake).map(({ size }) => size);

async function push(world, event) {
  const { headers, body } = world.fake.webhook(event);
  await world.post("/api/hooks/main", new Uint8Array(body), { authorization: "", ...Object.fromEntries(headers) });
}

test("a backlog goes in batches of one stream and sender, with a sign-up first and alone, and files beside them", async () => {
  const world = await resendWorld({ apps: { shop: {} } });
  const [first] = await world.sendMany(150);
  await (await asApp(world, "shop")).send("shopper@example.com", { bcc: "log@example.com" });
  await world.sendMany(20, "billed", { from: "billing@example.com" });
  world.clock.advance(1);
  await world.send("file@example.com", { attachments: [{ filename: "a.pdf", content: "eA==" }] });
  await world.verify("new@example.com");
  await world.drain();

  const calls = callsAt(world.fake);
  expect(calls[0]).toMatchObject({ to: "new@example.com", size: 1 });
  // The turns of the two apps decide how the 151 are divided.
  expect(
    sizesAt(world.fake)
      .map((size) => Math.min(size, 50))
      .sort((a, b) => a - b),
  ).toEqual([1, 1, 20, 50, 50]);
  expect(new Set(calls.map(({ key }) => key)).size).toBe(5);
  expect(await world.states()).toEqual({ accepted: 174 });
  const { id, batch } = world.fake.requests.find(({ to }) => to === person(0));
  expect(await world.message(first.id)).toMatchObject({ providerMessageId: id, attempts: [{ batchSize: batch.size }] });
});

test.each([
  ["no more is due than the next second clears", {}, 5],
  ["the provider is not paced", { ratePerSecond: undefined }, 30],
  ["batch is 1", { batch: 1 }, 30],
  ["the provider does not deduplicate", { deduplicates: false }, 30],
])("mail goes singly where %s", async (_, main, count) => {
  const world = await resendWorld({ main });
  await world.sendMany(count);
  await world.drain();
  expect(sizesAt(world.fake)).toEqual(Array(count).fill(1));
});

test("senders that take turns in the queue still get full batches", async () => {
  const world = await resendWorld();
  for (let turn = 0; turn < 20; turn++, world.clock.advance(1))
    await world.sendMany(10, `p${turn}-`, { from: `team${turn % 2}@example.com` });
  await world.drain();
  expect(sizesAt(world.fake)).toEqual([100, 100]);
});

test("a batch holds at most 6 MB", async () => {
  const world = await resendWorld();
  await world.sendMany(40, "person", { text: "Hello. ".repeat(30_000) });
  await world.drain();
  expect(sizesAt(world.fake)).toEqual([28, 12]);
});

test("a lost reply is repeated with the same members, bytes and key, though events have settled some; an invalid item fails alone", async () => {
  const world = await resendWorld();
  world.fake.script(person(0), [{ kind: "lose_reply", sent: true }]);
  world.fake.script(person(3), [{ kind: "invalid_request" }]);
  const messages = await world.sendMany(10);
  await world.dispatch();
  await push(
    world,
    world.fake.events().find(({ kind, recipient }) => kind === "delivered" && recipient === person(5)),
  );
  await world.sendMany(10, "later");
  await world.drain();

  const [first, ...repeats] = callsAt(world.fake).filter(({ to }) => to === person(0));
  expect(repeats).toMatchObject([{ key: first.key, batch: first.batch, replayed: true }]);
  expect([world.fake.mailbox.length, await world.states()]).toEqual([
    19,
    { accepted: 18, delivered: 1, needs_review: 1 },
  ]);
  expect(await world.message(messages[3].id)).toMatchObject({
    reason: "invalid_request",
    inDoubt: false,
    attempts: [{}, { scope: "message" }],
  });
  await world.post(`/messages/${messages[3].id}/retry`, { rerender: true });
  await world.drain();
  expect(world.fake.mailbox).toHaveLength(20);
});

test("a batch that is refused whole, for what one item holds, is tried item by item", async () => {
  const world = await resendWorld();
  const refusal = { kind: "raw", status: 422, body: { name: "validation_error", message: "Invalid `to` field." } };
  world.fake.script(person(0), [refusal, refusal]);
  await world.sendMany(10);
  await world.drain();
  expect([sizesAt(world.fake), await world.states()]).toEqual([
    [10, ...Array(10).fill(1)],
    { accepted: 9, needs_review: 1 },
  ]);
});

test("a batch keeps its key through retries, and drops a member only while it was never in doubt", async () => {
  const world = await resendWorld();
  world.fake.script(person(0), [
    { kind: "unavailable" },
    { kind: "throttle" },
    { kind: "lose_reply", sent: true, then: "nothing" },
  ]);
  const messages = await world.sendMany(10);
  for (const dropped of [undefined, messages[9], messages[8]]) {
    await world.dispatch();
    if (dropped) await world.post(`/messages/${dropped.id}/close`);
    world.clock.advance(10 * SECOND);
  }
  await world.drain();
  const [first, second, third] = callsAt(world.fake);
  expect([sizesAt(world.fake), first.key === second.key, first.key === third.key]).toEqual([[10, 10, 9], true, false]);
  expect(await world.states()).toEqual({ unconfirmed: 8, closed: 2 });
});

test("a batch is split to fail over, and one in doubt is retried from review only whole", async () => {
  const world = await resendWorld({ shipment: { providers: ["main", "relay"], retry: { attempts: 3 } } });
  world.fake.script(person(0), Array(2).fill({ kind: "unavailable" }));
  await world.sendMany(10);
  await world.drain();
  expect(world.fakes.relay.mailbox).toHaveLength(10);

  world.fake.script("doubt0@example.com", Array(3).fill({ kind: "lose_reply", sent: true }));
  const [one] = await world.sendMany(10, "doubt");
  await world.drain();
  expect((await world.post(`/messages/${one.id}/retry`)).body.code).toBe("duplicate_risk");
  await world.post("/bulk-actions", { action: "retry", filter: { state: "needs_review" } });
  await world.runBulk();
  await world.drain();
  expect([world.fake.mailbox.length, await world.states()]).toEqual([10, { accepted: 20 }]);
});

test("after a restore a person is asked about mail that a batch could have sent", async () => {
  const world = await resendWorld();
  await world.send(person(0));
  await world.verify(person(1));
  await afterRestore(world.ctx);
  await world.post("/providers/main/resume");
  await world.drain();
  expect(await world.states()).toEqual({ needs_review: 1, accepted: 1 });
});

test("the limit that Resend states is kept with no setting, and fills batches", async () => {
  const world = await resendWorld({ limit: 2 });
  await world.send("first@example.com");
  await world.drain();
  await world.sendMany(450);
  await world.drain();
  expect(callsAt(world.fake).map(({ size, status }) => [size, status])).toEqual(
    [1, 100, 100, 100, 100, 50].map((size) => [size, 200]),
  );
});

test("SES's quota is read, and counts addresses", async () => {
  const world = await worldForTest({ fakes: { main: { type: "ses", limit: 14 } } });
  await world.reconcile();
  const startedAt = world.clock.now();
  await world.sendMany(70, "person", { bcc: "log@example.com" });
  await world.drain();
  expect(world.fake.requests.map(({ status }) => status)).toEqual(Array(70).fill(200));
  expect((world.fake.requests.at(-1).at - startedAt) / SECOND).toBeCloseTo(10, 0);
});

test("reads keep a tenth of a limit that sends would fill, and together they stay within it", async () => {
  const world = await resendWorld({ limit: 10, main: { batch: 1, ratePerSecond: 10 } });
  world.fake.respond(() => ({ kind: "accept", then: "nothing" }));
  await world.sendMany(300);
  // Time passes only while the poller sleeps, and the dispatcher takes each slot meanwhile.
  const sleep = async (ms) => {
    for (
      const end = world.clock.now() + ms;
      world.clock.now() < end;
      world.clock.advance(Math.min(34, end - world.clock.now()))
    )
      await world.runtime.dispatcher.pass(world.limits(0));
  };
  const ctx = { ...world.ctx, clock: { now: () => world.clock.now(), sleep } };
  await sleep(2 * SECOND);
  const before = world.fake.requests.length;
  await poll(ctx, world.limits(10 * SECOND));
  const [sends, { reads }] = [world.fake.requests.slice(before), world.fake];
  expect([...sends.filter(({ status }) => status !== 200), ...reads.filter(({ throttled }) => throttled)]).toEqual([]);
  expect(reads.length / (reads.length + sends.length)).toBeCloseTo(0.1, 1);
});

test("where webhooks arrive, only overdue mail is asked about", async () => {
  const world = await resendWorld();
  world.fake.script(person(2), [{ kind: "accept", then: "nothing" }]);
  const messages = await world.sendMany(3);
  await world.drain();
  for (const event of world.fake.events()) await push(world, event);
  for (let minute = 0; minute < 12; minute++, world.clock.advance(MINUTE)) {
    await world.reconcile();
    if (minute === 3) expect(world.fake.reads).toEqual([]);
  }
  const { providerMessageId } = await world.message(messages[2].id);
  expect(new Set(world.fake.reads.map(({ path }) => path))).toEqual(new Set([`/emails/${providerMessageId}`]));
});

test.each([
  ["resend", 250, 3],
  ["sendgrid", 1100, 8],
])("with no webhook, %s's list settles %d mails before any is asked about", async (type, count, most) => {
  const world = await worldForTest({ fakes: { main: { type } } });
  for (let part = 0; part < 10; part++, world.clock.advance(5 * MINUTE)) {
    await world.sendMany(count / 10, `part${part}-`);
    await world.dispatch();
  }
  const stopping = new AbortController();
  world.fake.respondToReads(() => void (world.fake.reads.length > most && stopping.abort()));
  await poll(world.ctx, { ...world.limits(MINUTE), signal: stopping.signal });
  await world.reconcile();
  const firstSingle = world.fake.reads.findIndex(({ path }) => /^\/(emails|v3\/logs)\//.test(path));
  expect([await world.states(), firstSingle < 0 || firstSingle >= 3]).toEqual([{ delivered: count }, true]);
});

test("mail that has waited behind pacing overflows to the next provider, where the stream asks, and never in doubt", async () => {
  const shipment = { providers: ["main", "relay"], overflowAfter: "30s" };
  const world = await resendWorld({ main: { ratePerSecond: 0.1, batch: 1 }, shipment });
  world.fake.script(person(0), [{ kind: "lose_reply", sent: true }]);
  const [doubted, ...others] = await world.sendMany(20);
  const startedAt = world.clock.now();
  await world.drain();
  const { relay } = world.fakes;
  expect(Math.min(...relay.requests.map(({ at }) => at))).toBeGreaterThanOrEqual(startedAt + 30 * SECOND);
  expect(relay.mailbox.length).toBeGreaterThan(12);
  expect((await world.message(doubted.id)).attempts.map(({ provider }) => provider)).toEqual(["main", "main"]);
  expect((await world.message(others.at(-1).id)).attempts).toMatchObject([
    { provider: "relay", routeReason: "overflow" },
  ]);
});

test("the backlog counts what is due, paused or not, and says when it will be clear", async () => {
  const world = await resendWorld({ main: { ratePerSecond: 1, batch: 1 } });
  const backlog = async () => (await world.get("/backlog")).body.items.find(({ stream }) => stream === "shipment");
  await world.sendMany(100);
  await world.send("later@example.com", { sendAt: iso(world.clock.now() + HOUR) });
  expect(await backlog()).toEqual({
    stream: "shipment",
    waiting: 100,
    scheduled: 1,
    oldestSeconds: 0,
    perSecond: 0,
    drainsInSeconds: null,
    waitsFor: "other mail is ahead of it",
    expiring: 0,
  });
  await world.runtime.dispatcher.pass(world.limits(30 * SECOND));
  expect(await backlog()).toMatchObject({ waiting: 70, oldestSeconds: 29, perSecond: 0.5, drainsInSeconds: 70 });
  expect((await backlog()).waitsFor).toBe("main limits requests to 1 a second");
  await world.post("/streams/shipment/pause");
  expect(await backlog()).toMatchObject({ waiting: 70, perSecond: 0.5, drainsInSeconds: null });
});
