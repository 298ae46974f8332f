import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { REAL_PROVIDER_TYPES } from "@/lib/settings/providers";
import { ANN, adapterForTest } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";
import { poll } from "./poll";

const POLLED = REAL_PROVIDER_TYPES.filter((type) => type !== "smtp");
const WITH_WEBHOOKS = POLLED.filter((type) => type !== "infrai");
const WITHOUT_KEYS = REAL_PROVIDER_TYPES.filter((type) => type !== "infrai" && type !== "resend");
const SILENTLY = { kind: "accept", then: "nothing" };

const worldOf = (type, settings?) => worldForTest({ fakes: { main: { type } }, settings });
const push = (world, { headers, body }) =>
  world.post("/api/hooks/main", new Uint8Array(body), { authorization: "", ...Object.fromEntries(headers) });
const suppressed = async (world) =>
  (await world.rows("select address from suppressions")).map(({ address }) => world.ctx.vault.open(address));

/** Time enough for a provider that may be asked once a second. */
async function reconcile(world) {
  await poll(world.ctx, world.limits(MINUTE));
  await world.reconcile();
}

describe.each(WITHOUT_KEYS)("%s does not deduplicate, so", (type) => {
  test("a lost reply or a 500 makes no second notice and no failover, and only evidence settles it", async () => {
    const world = await worldForTest({
      fakes: { main: { type }, relay: {} },
      settings: { streams: { shipment: { providers: ["main", "relay"] } } },
    });
    const steps = ["lose_reply", "error"].flatMap((kind) => [true, false].map((sent) => ({ kind, sent })));
    for (const [index, step] of steps.entries()) world.fake.script(`person${index}@example.com`, [step]);
    const messages = await world.sendMany(steps.length);
    await world.drain();
    expect(await world.states()).toEqual({ unconfirmed: 4 });
    for (let turn = 0; turn < 3; turn++, world.clock.advance(20 * MINUTE)) {
      await reconcile(world);
      await world.drain();
    }
    const unknown = { state: "needs_review", reason: "outcome_unknown" };
    const found = type === "smtp" ? unknown : { state: "delivered", inDoubt: false };
    expect(await Promise.all(messages.map(({ id }) => world.message(id)))).toMatchObject([
      found,
      unknown,
      found,
      unknown,
    ]);
    expect([world.fake.requests.length, world.fake.mailbox.length, world.fakes.relay.requests.length]).toEqual([
      4, 2, 0,
    ]);
  });

  test("a verification without evidence is sent once more with the same link, and is marked", async () => {
    const world = await worldOf(type);
    world.fake.script(ANN, [{ kind: "lose_reply", sent: true, then: "nothing" }]);
    const { delivery } = await world.verify(ANN);
    for (let turn = 0; turn < 3; turn++, world.clock.advance(30 * SECOND)) {
      await world.reconcile();
      await world.dispatch();
    }
    const [first, ...copies] = world.fake.mailbox.map(({ text }) => /slv_[\w-]+/.exec(text)[0]);
    expect(copies).toEqual([first]);
    expect(await world.message(delivery.messageId)).toMatchObject({ possibleDuplicate: true, inDoubt: false });
  });
});

test("with the first provider answering 503, 1,000 messages reach the second, each once", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "sendgrid" }, relay: { type: "postmark" } },
    settings: { streams: { shipment: { providers: ["main", "relay"] } } },
  });
  world.fake.respond(() => ({ kind: "unavailable" }));
  await world.sendMany(1000);
  await world.drain();
  const { mailbox } = world.fakes.relay;
  expect([mailbox.length, new Set(mailbox.map(({ to }) => to)).size, world.fake.mailbox.length]).toEqual([
    1000, 1000, 0,
  ]);
  expect(await world.rows("select distinct provider, route_reason from attempts where outcome = 'accepted'")).toEqual([
    { provider: "relay", route_reason: "failover" },
  ]);
});

test.each(POLLED)("polling %s finds each fate, and an event that is published 30 minutes late", async (type) => {
  const world = await worldOf(type);
  world.fake.script("late@example.com", [{ kind: "accept", then: "bounced", eventDelayMs: 30 * MINUTE }]);
  for (const name of ["ann", "invalid", "full", "late"]) await world.send(`${name}@example.com`);
  await world.dispatch();
  await reconcile(world);
  expect(await world.states()).toEqual({ delivered: 1, undeliverable: 1, needs_review: 1, accepted: 1 });
  for (let turn = 0; turn < 5; turn++) {
    world.clock.advance(9 * MINUTE);
    await reconcile(world);
  }
  expect(await world.states()).toEqual({ delivered: 1, undeliverable: 2, needs_review: 1 });
  expect((await suppressed(world)).sort()).toEqual(["invalid@example.com", "late@example.com"]);
});

test("a restart in the middle of many pages with one timestamp loses nothing", async () => {
  const world = await worldOf("mailgun");
  await world.sendMany(160);
  await world.dispatch();
  expect(new Set(world.fake.events().map(({ at }) => at)).size).toBe(1);
  const stop = new AbortController();
  world.fake.respondToReads(() => void (world.fake.reads.length === 2 && stop.abort()));
  await poll(world.ctx, { ...world.limits(), signal: stop.signal });
  expect(await world.states()).toEqual({ delivered: 100, accepted: 60 });
  await poll((await world.openProcess()).ctx, world.limits());
  expect(await world.states()).toEqual({ delivered: 160 });
  expect(world.fake.reads).toHaveLength(4);
});

test("under a backlog of 10,000 the poller keeps its rate, and asks about a new verification first", async () => {
  const world = await worldOf("postmark", { reconciler: { requestsPerSecond: 2 } });
  await world.rows(`insert into receipts (provider_message_id, provider, message_id, round, accepted_at, urgency)
    select 'old-' || n, 'main', gen_random_uuid(), 1, '2026-01-15T11:00:00Z', 1 from generate_series(1, 9999) n`);
  await world.send("notice@example.com");
  await world.dispatch();
  // Sending ten thousand would show nothing more than copying the rows of one.
  await world.rows(`insert into deliveries select (jsonb_populate_record(one, jsonb_build_object('id', message_id))).*
    from deliveries one, receipts where receipts.provider_message_id like 'old-%'`);
  await world.rows("update receipts set check_at = accepted_at");
  await poll(world.ctx, world.limits());
  const before = world.fake.reads.length;
  const { delivery } = await world.verify(ANN);
  await world.dispatch();
  await poll(world.ctx, world.limits());

  const { reads } = world.fake;
  expect(reads[before].path).toContain(world.fake.requests.at(-1).id);
  expect((await world.message(delivery.messageId)).state).toBe("delivered");
  expect(reads.filter(({ path }) => path.includes("old-")).length).toBeGreaterThan(30);
  expect(Math.min(...reads.slice(1).map(({ at }, index) => at - reads[index].at))).toBeGreaterThanOrEqual(500);
});

test("every order and repetition of a set of events gives one state", async () => {
  const world = await worldOf("sendgrid");
  world.fake.respond(() => SILENTLY);
  const RANKED = Object.entries({
    bounced: "undeliverable",
    soft_bounced: "needs_review",
    delivered: "delivered",
    deferred: "accepted",
  });
  const ordersOf = (kinds) =>
    kinds.flatMap((kind) => [
      [kind],
      ...ordersOf(kinds.filter((other) => other !== kind)).map((rest) => [kind, ...rest]),
    ]);
  const orders = ordersOf(RANKED.map(([kind]) => kind));
  const repeats = fc.sample(fc.nat(), { seed: 1, numRuns: orders.length });
  const messages = await world.sendMany(orders.length);
  await world.dispatch();
  for (const [index, order] of orders.entries()) {
    const to = `person${index}@example.com`;
    const events = order.map((kind) => world.fake.publish(to, { kind }));
    for (const event of [...events, events[repeats[index] % events.length]])
      await push(world, world.fake.webhook(event));
    const message = await world.message(messages[index].id);
    expect(message.state, order.join()).toBe(RANKED.find(([kind]) => order.includes(kind))[1]);
    expect(message.events).toHaveLength(order.length);
  }
  expect(await suppressed(world)).toHaveLength(orders.filter((order) => order.includes("bounced")).length);
});

describe.each(WITH_WEBHOOKS)("a webhook from %s", (type) => {
  async function afterOneMail() {
    const world = await worldOf(type);
    world.fake.script(ANN, [SILENTLY]);
    const { id } = await world.send(ANN);
    await world.dispatch();
    return { world, id };
  }

  test("changes nothing if it fails the check, and is harmless when repeated a day later", async () => {
    const { world, id } = await afterOneMail();
    const event = world.fake.publish(ANN, { kind: "bounced" });
    const genuine = world.fake.webhook(event);
    const secretPart = /(?<=signature":"|^Basic .{16}|^v1,|^ME.{10})./i;
    const spoil = (text) => text.replace(secretPart, (character) => (character === "a" ? "b" : "a"));
    const wronglySigned = {
      headers: [...genuine.headers].map(([name, value]) => [name, spoil(value)]),
      body: Buffer.from(spoil(genuine.body.toString())),
    };
    for (const request of [wronglySigned, { headers: [], body: Buffer.from("{}") }]) {
      expect((await push(world, request)).status).toBe(401);
    }
    expect(await world.message(id)).toMatchObject({ state: "accepted", events: [] });

    expect(await push(world, genuine)).toMatchObject({ status: 200, body: { events: 1 } });
    const settled = await world.message(id);
    expect(settled.state).toBe("undeliverable");
    world.clock.advance(DAY + HOUR);
    for (const repeat of [genuine, world.fake.webhook(event)]) {
      expect(await push(world, repeat)).toMatchObject({ status: 200, body: { events: 0 } });
    }
    expect(await world.message(id)).toEqual(settled);
  });

  // Postmark has a password and no signature.
  test.skipIf(type === "postmark")("is refused if its signature was made for other events", async () => {
    const { world } = await afterOneMail();
    const genuine = world.fake.webhook(world.fake.publish(ANN, { kind: "bounced" }));
    await push(world, genuine);
    const body = Buffer.from(genuine.body.toString().replace(ANN, "bo@example.com"));
    expect((await push(world, { ...genuine, body })).status).toBe(401);
    expect(await suppressed(world)).toEqual([ANN]);
  });

  test("suppresses only the address that its bounce names", async () => {
    const { world, id } = await afterOneMail();
    await push(world, world.fake.webhook(world.fake.publish(ANN, { kind: "bounced", recipient: "fwd@example.com" })));
    expect(await suppressed(world)).toEqual(["fwd@example.com"]);
    expect(await world.message(id)).toMatchObject({ state: "needs_review", reason: "refused" });
  });
});

test("a bounce of another sender's mail on the same account suppresses nobody", async () => {
  const world = await worldOf("mailgun");
  await adapterForTest(world.fake.settings, world.clock).send({ to: "invalid@example.com" });
  for (let turn = 0; turn < 2; turn++, world.clock.advance(2 * MINUTE)) await reconcile(world);
  expect(await world.rows("select 1 from events where type = 'failed' and not pending")).toHaveLength(1);
  expect(await suppressed(world)).toEqual([]);
});

test.each(REAL_PROVIDER_TYPES)(
  "a sender that %s has not verified holds only its own mail, which goes once it is",
  async (type) => {
    const world = await worldOf(type);
    world.fake.respond(({ from }) => (from.endsWith("@other.example") ? { kind: "unverified_sender" } : undefined));
    await world.sendMany(5, "reader", { from: "news@other.example" });
    await world.dispatch();
    await world.verify(ANN);
    await world.dispatch();
    expect(await world.states()).toEqual({ accepted: 1, pending_delivery: 5 });
    world.fake.respond(null);
    await world.drain();
    expect([await world.states(), world.fake.mailbox.length]).toEqual([{ accepted: 6 }, 6]);
  },
);
