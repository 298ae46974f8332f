import { expect, test } from "vitest";
import { endSubscription, showSubscription } from "@/app/_hosted/unsubscribe";
import { DAY, MINUTE, SECOND } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";
import { recordEvents } from "./record-events";

const ANN = "ann@example.com";

function report(world, fields) {
  const event = {
    key: JSON.stringify(fields),
    label: "test",
    failure: null,
    providerMessageId: null,
    tag: null,
    recipient: null,
    occurredAt: null,
    diagnostic: null,
  };
  return recordEvents(world.ctx, world.ctx.providers.get("main"), [{ ...event, ...fields }]);
}

async function sent(world, to = ANN) {
  const { id } = await world.send(to);
  await world.dispatch();
  return world.message(id);
}

const standing = (world) => world.rows("select reason, stream, observed from suppressions where lifted_at is null");

test("a bare bounce suppresses only once the provider's own list agrees", async () => {
  const world = await worldForTest();
  const { id } = await sent(world, "full@example.com");
  await world.reconcile();
  expect(await world.message(id)).toMatchObject({ state: "needs_review", reason: "refused", statusClass: "bounce" });
  expect(await standing(world)).toEqual([]);
  world.fake.suppressions.add("full@example.com");
  world.clock.advance(MINUTE);
  await world.reconcile();
  expect(await world.message(id)).toMatchObject({ state: "undeliverable", reason: "invalid_recipient" });
  expect(await standing(world)).toHaveLength(1);
});

test("a complaint covers its own stream", async () => {
  const world = await worldForTest();
  await sent(world, "complaint@example.com");
  await world.reconcile();
  expect(await standing(world)).toEqual([{ reason: "complaint", stream: "shipment", observed: false }]);
  expect((await world.send("complaint@example.com")).state).toBe("undeliverable");
  expect((await world.verify("complaint@example.com")).delivery.state).toBe("pending_delivery");
});

test("observing records what would be suppressed and blocks nothing", async () => {
  const world = await worldForTest({ settings: { streams: { shipment: { suppression: "observe" } } } });
  await sent(world, "invalid@example.com");
  await world.reconcile();
  expect(await standing(world)).toEqual([{ reason: "invalid_recipient", stream: null, observed: true }]);
  expect((await sent(world, "invalid@example.com")).attemptCount).toBe(1);
});

test("an event from before a lift does not undo it, and one from after does", async () => {
  const world = await worldForTest();
  const { providerMessageId } = await sent(world);
  const bounce = async (key, occurredAt) => {
    await report(world, { key, type: "failed", failure: "invalid_recipient", providerMessageId, occurredAt });
    await world.reconcile();
    return world.rows("select id from suppressions where lifted_at is null");
  };
  const before = world.clock.now();
  const [{ id }] = await bounce("first", before);
  world.clock.advance(MINUTE);
  await world.call("DELETE", `/suppressions/${id}`);
  world.clock.advance(MINUTE);
  expect(await bounce("late copy", before)).toEqual([]);
  expect(await bounce("undated", null)).toEqual([]);
  expect(await bounce("new", world.clock.now())).toHaveLength(1);
});

test("an event that comes long before its message's id is kept and applied", async () => {
  const world = await worldForTest({ settings: { streams: { shipment: { retry: { attempts: 1 } } } } });
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true, then: "nothing" }]);
  const { id } = await sent(world);
  await report(world, { type: "delivered", providerMessageId: world.fake.mailbox[0].id });
  world.clock.advance(30 * MINUTE);
  await world.reconcile();
  expect((await world.message(id)).state).toBe("needs_review");
  await world.post(`/messages/${id}/retry`);
  await world.dispatch();
  await world.reconcile();
  expect((await world.message(id)).state).toBe("delivered");
});

test("a message without events is asked about less often as it ages, and not after three days", async () => {
  const world = await worldForTest();
  const { providerMessageId } = await sent(world, "silent@example.com");
  const start = world.clock.now();
  for (let step = 15 * SECOND; world.clock.now() < start + 6 * DAY; step *= 1.2) {
    await world.reconcile();
    world.clock.advance(step);
  }
  const asked = world.fake.reads.filter(({ path }) => path.includes(providerMessageId)).map(({ at }) => at - start);
  expect(asked.length).toBeGreaterThan(10);
  expect(asked.length).toBeLessThan(50);
  expect(asked.at(-1)).toBeLessThan(4 * DAY);
});

test("one click unsubscribes from one stream; looking does not, and verification mail never offers it", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "resend" } },
    settings: { streams: { shipment: { unsubscribe: true } } },
  });
  await sent(world);
  await world.verify(ANN);
  await world.dispatch();
  const [notice, verification] = world.fake.mailbox;
  expect(notice.headers["List-Unsubscribe-Post"]).toBe("List-Unsubscribe=One-Click");
  expect(JSON.stringify(verification)).not.toMatch(/unsubscribe/i);
  const [, token] = /^<http:\/\/ledger\.test\/unsubscribe\/(.+)>$/.exec(notice.headers["List-Unsubscribe"]);
  expect((await showSubscription(world.ctx, token)).status).toBe(200);
  expect((await endSubscription(world.ctx, token.slice(0, -4))).status).toBe(404);
  expect(await standing(world)).toEqual([]);
  for (let click = 0; click < 2; click++) expect((await endSubscription(world.ctx, token)).status).toBe(200);
  expect(await standing(world)).toEqual([{ reason: "unsubscribe", stream: "shipment", observed: false }]);
});

test("unsubscribe on a provider without custom headers refuses to start", async () => {
  const world = await worldForTest();
  await expect(world.openProcess({ streams: { shipment: { unsubscribe: true } } })).rejects.toThrow(
    'streams.shipment.unsubscribe needs custom headers, which provider "main" cannot carry',
  );
});
