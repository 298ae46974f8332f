import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { worldForTest } from "@/test/support/world";

const UNVERIFIED = "Billing <billing@new.example>";
const refuseSender = (fake, step = { kind: "unverified_sender" }) =>
  fake.respond(({ from }) => (from.includes("@new.example") ? step : undefined));
const providers = async (world) => (await world.get("/providers")).body.items;
const sentAt = (fake, prefix) => fake.requests.filter(({ to }) => to.startsWith(prefix)).map(({ at }) => at);

test("a refused sender holds only its own mail, says so, and its mail goes once it is verified", async () => {
  const world = await watchedWorld({ fakes: { main: { type: "resend" } } });
  refuseSender(world.fake);
  const [first] = await world.sendMany(40, "billed", { from: UNVERIFIED });
  await world.sendMany(5, "shipped");
  await world.live(2 * MINUTE);
  const signedUpAt = world.clock.now();
  await world.verify("signup@example.com");
  await world.dispatch();

  expect(sentAt(world.fake, "signup")).toEqual([signedUpAt]);
  expect(await world.states()).toEqual({ accepted: 6, pending_delivery: 40 });
  expect(sentAt(world.fake, "billed").length).toBeLessThan(40);
  expect((await world.message(first.id)).attempts[0].scope).toBe("sender");
  expect(await providers(world)).toMatchObject([
    { hold: null, heldSenders: [{ sender: "billing@new.example", detail: expect.stringMatching(/verif/) }] },
  ]);
  expect((await world.alerts()).find(({ rule }) => rule === "sender_held").summary).toMatch(
    /^main has refused mail from b\*\*\*@new.example .* Mail for 40 people is waiting/,
  );

  world.fake.respond(null);
  expect((await world.post("/providers/main/probe")).body).toEqual({ probing: true });
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 46 });
  expect(world.fake.mailbox).toHaveLength(46);
  await world.live(MINUTE);
  expect(world.heard().filter((said) => said.startsWith("sender_held"))).toEqual([
    "sender_held firing",
    "sender_held resolved",
  ]);
});

test("a refused sender fails over alone, and comes back after a probe", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "postmark" }, relay: {} },
    settings: { streams: { shipment: { providers: ["main", "relay"] } } },
  });
  const { main, relay } = world.fakes;
  refuseSender(main);
  const [first] = await world.sendMany(20, "billed", { from: UNVERIFIED });
  await world.sendMany(20, "shipped");
  await world.dispatch();
  expect([sentAt(relay, "billed").length, sentAt(relay, "shipped").length, main.mailbox.length]).toEqual([20, 0, 20]);
  expect((await world.message(first.id)).attempts.map(({ routeReason }) => routeReason)).toEqual([
    "first_choice",
    "failover",
  ]);

  main.respond(null);
  world.clock.advance(MINUTE);
  await world.send("probe@example.com", { from: UNVERIFIED });
  await world.dispatch();
  await world.sendMany(5, "later", { from: UNVERIFIED });
  await world.dispatch();
  expect([main.mailbox.length, relay.mailbox.length]).toEqual([26, 20]);
  expect((await providers(world))[0].heldSenders).toEqual([]);
});

test("a sender's hold with no mail left lapses", async () => {
  const world = await worldForTest({ fakes: { main: { type: "resend" } } });
  refuseSender(world.fake);
  const messages = await world.sendMany(12, "billed", { from: UNVERIFIED });
  await world.dispatch();
  expect((await providers(world))[0].heldSenders).toHaveLength(1);
  for (const { id } of messages) await world.post(`/messages/${id}/close`);
  world.clock.advance(2 * HOUR);
  await world.dispatch();
  expect((await providers(world))[0].heldSenders).toEqual([]);
});

test("where the reply blames the account but another sender's mail is accepted, the sender is held and not the provider", async () => {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 1 } } } });
  refuseSender(world.fake, { kind: "account" });
  await world.sendMany(30, "billed", { from: UNVERIFIED });
  await world.dispatch();
  expect((await providers(world))[0].state).toBe("held");
  await world.send("shipped@example.com");
  await world.drain(3 * SECOND);
  expect(await world.states()).toEqual({ accepted: 1, needs_review: 3, pending_delivery: 27 });
  expect(await providers(world)).toMatchObject([{ hold: null, heldSenders: [{ sender: "billing@new.example" }] }]);
});

test("a probe tries another domain than those that just failed", async () => {
  const world = await worldForTest({ settings: { providers: { main: { concurrency: 1 } } } });
  world.fake.respond(({ to }) => (to.endsWith("@example.com") ? { kind: "unavailable" } : undefined));
  await world.sendMany(30);
  await world.dispatch();
  expect((await providers(world))[0].state).toBe("held");
  const { id } = await world.send("ann@example.net");
  await world.drain(3 * SECOND);
  expect((await world.message(id)).attempts).toMatchObject([{ routeReason: "probe", outcome: "accepted" }]);
});

test("deferrals wait on a count of their own, hold nobody, and end in review after deferFor", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "smtp" } },
    settings: { streams: { shipment: { retry: { deferFor: "20m" } } } },
  });
  const start = world.clock.now();
  world.fake.script("greylisted@example.com", [{ kind: "defer", waitSeconds: 300 }]);
  world.fake.respond(({ to }) => (to.startsWith("stuck") ? { kind: "defer" } : undefined));
  const { delivery } = await world.verify("greylisted@example.com");
  const [stuck] = await world.sendMany(5, "stuck");
  await world.drain(MINUTE);
  expect(await providers(world)).toMatchObject([{ hold: null, rateLimit: null }]);
  await world.drain();

  expect(sentAt(world.fake, "greylisted")).toEqual([start, start + 300 * SECOND]);
  expect((await world.message(delivery.messageId)).attempts).toMatchObject([
    { outcome: "deferred", scope: "recipient", delayReason: "retry_after" },
    { outcome: "accepted", scope: null },
  ]);
  const { reason, attempts } = await world.message(stuck.id);
  expect(reason).toBe("deadline_exceeded");
  expect(attempts.slice(0, 4).map(({ delayMs }) => Math.floor(Math.log2(delayMs / SECOND)))).toEqual([1, 2, 3, 4]);
  expect(Math.max(...attempts.map(({ delayMs }) => delayMs))).toBe(5 * MINUTE);
  expect(sentAt(world.fake, "stuck0").at(-1)).toBe(start + 20 * MINUTE);

  await world.post(`/messages/${stuck.id}/retry`);
  await world.dispatch();
  expect((await world.message(stuck.id)).state).toBe("pending_delivery");
});
