import { expect, test } from "vitest";
import { HOUR, iso, MINUTE } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";
const LOST = { kind: "lose_reply", sent: true };
const withoutDeduplication = (settings?) =>
  worldForTest({ fakes: { main: { deduplicates: false }, relay: {} }, settings });

test("a provider that deduplicates is asked again under the same key, and sends one mail", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [LOST]);
  const { id } = await world.send(ANN);
  await world.drain();
  expect(world.fake.requests.map(({ replayed }) => replayed)).toEqual([false, true]);
  expect(world.fake.mailbox).toHaveLength(1);
  expect(await world.message(id)).toMatchObject({ state: "accepted", inDoubt: false, possibleDuplicate: false });
});

test("the key is not trusted in the last hour of its window", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [LOST]);
  const { id } = await world.send(ANN, { expiresAt: iso(world.clock.now() + 72 * HOUR) });
  await world.dispatch();
  world.clock.advance(23 * HOUR);
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(1);
  expect((await world.message(id)).state).toBe("unconfirmed");
});

test("in doubt a notice neither repeats nor fails over, and a person must accept the risk", async () => {
  const world = await withoutDeduplication({
    streams: { shipment: { providers: ["main", "relay"], evidenceWindow: "5m" } },
  });
  world.fake.script(ANN, [LOST]);
  const { id } = await world.send(ANN);
  await world.drain();
  expect((await world.message(id)).state).toBe("unconfirmed");
  world.clock.advance(5 * MINUTE);
  await world.reconcile();
  await world.drain();
  expect(await world.message(id)).toMatchObject({
    state: "needs_review",
    reason: "outcome_unknown",
    statusClass: "no_reply",
  });
  expect([world.fake.requests.length, world.fakes.relay.requests.length]).toEqual([1, 0]);

  expect((await world.post(`/messages/${id}/retry`)).body.code).toBe("duplicate_risk");
  expect((await world.post(`/messages/${id}/retry`, { rerender: true, acceptDuplicateRisk: true })).body.code).toBe(
    "wrong_state",
  );
  expect((await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true })).body).toMatchObject({
    possibleDuplicate: true,
    round: 1,
  });
  await world.drain();
  expect(world.fake.mailbox).toHaveLength(2);
});

test("a verification is sent once more with the same link, and a second doubt goes to review", async () => {
  const world = await withoutDeduplication();
  world.fake.script(ANN, [LOST, LOST]);
  const { id, delivery } = await world.verify(ANN);
  for (let turn = 0; turn < 4; turn++) {
    await world.dispatch();
    world.clock.advance(30_000);
    await world.reconcile();
  }
  expect(world.fake.mailbox).toHaveLength(2);
  expect(world.fake.mailbox[1].text).toBe(world.fake.mailbox[0].text);
  expect(await world.message(delivery.messageId)).toMatchObject({ reason: "outcome_unknown", possibleDuplicate: true });
  expect((await world.verification(id)).status).toBe("pending");
});

test("an acceptance from a worker that lost its lease still lands, and clears the review item", async () => {
  const world = await withoutDeduplication({ streams: { shipment: { evidenceWindow: "1m" } } });
  const other = await world.openProcess();
  const { id } = await world.send(ANN);
  let meanwhile = null;
  world.fake.onAccept(async () => {
    world.clock.advance(41_000);
    await other.dispatcher.pass(world.limits());
    world.clock.advance(MINUTE);
    await world.reconcile();
    meanwhile = await world.message(id);
  });
  await world.dispatch();
  expect(meanwhile).toMatchObject({
    state: "needs_review",
    reason: "outcome_unknown",
    attempts: [{ outcome: "unknown" }],
  });
  expect(await world.message(id)).toMatchObject({
    state: "accepted",
    reason: null,
    attempts: [{ outcome: "accepted" }],
  });
  expect(world.fake.requests).toHaveLength(1);
});

test("an idempotency conflict is a doubt, and only a new round under consent gets past it", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [
    { kind: "raw", status: 409, body: JSON.stringify({ ok: false, error: { code: "IDEMPOTENCY_CONFLICT" } }) },
  ]);
  const { id } = await world.send(ANN);
  await world.drain();
  expect(await world.message(id)).toMatchObject({ reason: "invalid_request", inDoubt: true });
  expect((await world.post(`/messages/${id}/retry`)).body.code).toBe("duplicate_risk");
  await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true });
  await world.drain();
  expect(world.fake.requests.at(-1)).toMatchObject({ key: `sl:${id}:2`, accepted: true });
});
