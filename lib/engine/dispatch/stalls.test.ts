import { expect, test } from "vitest";
import { HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import { createMessage } from "@/lib/intake/messages/create";
import { worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";

test("a clock that was an hour fast holds no mail for longer than its wait, and moves no schedule", async () => {
  const world = await worldForTest({ settings: { providers: { main: { ratePerSecond: 5 } } } });
  const fast = { ...world.ctx, clock: { now: () => world.clock.now() + HOUR, sleep: (ms) => world.clock.sleep(ms) } };
  const send = (to, fields = {}) =>
    createMessage(fast, { key: to, request: { stream: "shipment", to, subject: "Hi", text: "Hi.", ...fields } });
  world.fake.script(ANN, [{ kind: "throttle", retryAfter: "20" }]);
  await send(ANN);
  await new Dispatcher(fast).pass({ until: fast.clock.now() });
  await send("untried@example.com");
  const sendAt = iso(world.clock.now() + 2 * HOUR);
  const { message: scheduled } = await send("later@example.com", { sendAt });
  await world.send("bob@example.com");

  await world.drain(19 * SECOND);
  expect(world.fake.mailbox).toEqual([]);
  await world.drain(5 * SECOND);
  expect(world.fake.mailbox).toHaveLength(3);
  expect((await world.message(scheduled.id)).nextAttemptAt).toBe(sendAt);
});

test("after a probe ends in doubt, no more mail is spent until the provider answers a harmless request", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "postmark" } },
    settings: { providers: { main: { concurrency: 1 } } },
  });
  world.fake.respond(() => ({ kind: "lose_reply" }));
  world.fake.respondToReads(() => ({ status: 504, body: "Gateway timeout" }));
  await world.sendMany(30);
  await world.drain(5 * MINUTE);
  expect([await world.states(), world.fake.reads.length > 5]).toEqual([
    { unconfirmed: 11, pending_delivery: 19 },
    true,
  ]);

  world.fake.respond(null);
  world.fake.respondToReads(null);
  await world.drain(MINUTE);
  expect(await world.states()).toEqual({ unconfirmed: 11, accepted: 19 });
});

test("a failure at one provider stops no claim at another, even while it cannot be written", async () => {
  const world = await worldForTest({
    fakes: { main: {}, relay: {} },
    settings: { streams: { news: { providers: ["relay"] } } },
  });
  const { id } = await world.send(ANN);
  await world.ctx.reports.transaction(async (holder) => {
    world.fakes.main.respond(async () => {
      await holder.execute(`select from deliveries where id = '${id}' for update`);
      return { kind: "throttle" };
    });
    void world.dispatch();
    await expect.poll(() => world.fakes.main.requests[0]?.status, { timeout: 60_000 }).toBe(429);
    await world.send("bob@example.com", { stream: "news" });
    await expect.poll(() => world.fakes.relay.mailbox, { timeout: 60_000 }).toHaveLength(1);
  });
  await world.dispatch();
});

test("after a colleague has sent a new link, the old one is not sent again from a page that was drawn before", async () => {
  const world = await worldForTest();
  const { id, delivery } = await world.verify(ANN);
  await world.dispatch();
  world.clock.advance(2 * MINUTE);
  const { version } = await world.message(delivery.messageId);
  await world.post(`/verifications/${id}/resend`);
  const late = await world.post(`/messages/${delivery.messageId}/retry`, { version, acceptDuplicateRisk: true });
  expect(late.body).toMatchObject({ code: "wrong_state", detail: expect.stringContaining("A new link") });
  await world.dispatch();
  expect(world.fake.mailbox).toHaveLength(2);
});
