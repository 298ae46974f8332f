import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { sendWebhooks } from "@/lib/engine/webhooks/send";
import { accept } from "@/lib/providers/fake/scenarios";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { watchedWorld } from "@/test/support/alerts";
import { receiverForTest } from "@/test/support/receiver";

const firedThenResolved = (rule) => [`${rule} firing`, `${rule} resolved`];
const newest = (world) => world.receivers[0].bodies().at(-1);

test("the runbook has a section for each rule, and for Prometheus's own", () => {
  const sections = readFileSync("docs/runbook.md", "utf8").match(/(?<=^## .* <a id=")\w+/gm);
  expect(sections.toSorted()).toEqual([...ALERT_RULES, "sendledgersigninslow"].toSorted());
});

test("pending_verification_age: one link that has run out of attempts is enough", async () => {
  const world = await watchedWorld();
  const { delivery } = await world.verify("outage@example.com");
  await world.live(3 * MINUTE);
  expect(newest(world).summary).toMatch(
    /^1 person .*\(attempts exhausted\): the last reply from main was “unavailable”/,
  );
  await world.post(`/messages/${delivery.messageId}/retry`);
  await world.live(MINUTE);
  expect(world.heard()).toEqual(firedThenResolved("pending_verification_age"));
});

test("pending_verification_age does not give a cause as that of those who have another", async () => {
  const world = await watchedWorld();
  await world.verify("outage@example.com");
  await world.live(2 * MINUTE);
  await world.post("/streams/verification/pause", {});
  for (const name of ["ann", "bo"]) await world.verify(`${name}@example.com`);
  await world.live(2 * MINUTE);
  expect(newest(world).summary).toMatch(/^3 people .* mostly because .* paused the stream verification/);
});

test("terminal_failures needs its minimum, ends with the failures, and leaves what is unrepaired to review_share", async () => {
  const world = await watchedWorld();
  await world.sendMany(9, "malformed+");
  await world.live(15 * SECOND);
  expect(await world.alerts()).toEqual([]);

  await world.sendMany(3, "malformed+later");
  await world.live(15 * SECOND);
  expect(world.heard()).toEqual(["terminal_failures firing"]);
  expect(newest(world).summary).toBe(
    "12 messages to 12 people failed for good (4xx) since 2026-01-15 12:00 UTC. The commonest cause: invalid request at main.",
  );
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(12);

  await world.live(MINUTE + 15 * SECOND);
  expect(world.heard()).toEqual([...firedThenResolved("terminal_failures"), "review_share firing"]);
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(12);
  await world.post("/bulk-actions", { action: "close", filter: { state: "needs_review" } });
  await world.runBulk();
  await world.live(45 * SECOND);
  expect(world.heard().slice(2)).toEqual(firedThenResolved("review_share"));
});

test("shares: twelve failures among 300 messages raise nothing", async () => {
  const world = await watchedWorld();
  await world.sendMany(288);
  await world.sendMany(12, "malformed+");
  await world.live(15 * SECOND);
  expect(await world.states()).toMatchObject({ needs_review: 12 });
  expect(await world.alerts()).toEqual([]);
});

test("a trickle of failures, slower than the passes, is one alert", async () => {
  const world = await watchedWorld({ alerts: { terminalFailures: { minimum: 3 }, disabled: ["review_share"] } });
  for (const gap of [4, 4, 6, 3, 8, 4]) {
    await world.send(`malformed+${gap}@example.com`, { text: String(world.clock.now()) });
    await world.live(gap * 15 * SECOND);
  }
  expect(world.heard()).toEqual(["terminal_failures firing"]);
});

test("suppression_surge names the domain, covers the bounces, and counts no import", async () => {
  const world = await watchedWorld();
  await world.post("/suppressions/import", Array.from({ length: 30 }, (_, n) => `old${n}@example.org`).join("\n"));
  await world.sendMany(12, "invalid+");
  await world.live(30 * SECOND, { each: world.reconcile });
  expect(world.heard()).toEqual(["suppression_surge firing"]);
  expect(newest(world).summary).toMatch(/^Mail to 12 people .* bounced\. The commonest domain: example\.com\.$/);
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(12);
  await world.live(45 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("suppression_surge"));
});

test("duplicate_keys fires for conflicts and suspected duplicates, and not for replays", async () => {
  const world = await watchedWorld();
  const notice = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
  const postTen = async (body, key) => {
    for (let n = 0; n < 10; n++) await world.post("/messages", body, { "idempotency-key": key(n) });
    await world.live(15 * SECOND);
  };
  await postTen(notice, () => "one");
  await postTen(notice, () => "one");
  expect(await world.alerts()).toEqual([]);

  await postTen({ ...notice, subject: "Other" }, () => "one");
  expect(newest(world)).toMatchObject({
    subject: "conflicts",
    summary: expect.stringMatching(/^10 requests.*subject/),
  });
  await postTen(notice, (n) => `one-attempt-${n}`);
  expect(newest(world)).toMatchObject({
    subject: "suspected",
    summary: expect.stringMatching(/^10 messages to 1 person/),
  });
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(10);
  await world.live(45 * SECOND);
  expect(await world.alerts("state=firing")).toEqual([]);
});

test("provider_held fires at once for a refused key, and after five minutes for an outage", async () => {
  const world = await watchedWorld();
  world.fake.respond(() => ({ kind: "auth" }));
  await world.sendMany(3);
  await world.drain();
  await world.sendMany(4, "later");
  await world.live(15 * SECOND);
  expect(newest(world).summary).toMatch(/main refuses our key or account \(answering 401\)\. Mail for \d people/);
  world.fake.respond(null);
  await world.live(75 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("provider_held"));

  world.fake.respond(() => ({ kind: "unavailable" }));
  await world.sendMany(12, "last");
  await world.live(285 * SECOND, { each: world.reconcile });
  expect(world.heard()).toHaveLength(2);
  await world.live(30 * SECOND);
  expect(newest(world).summary).toMatch(
    /main is down \(answering 503\)\. Mail for 15 people is waiting, 3 of the messages in review/,
  );
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(15);
});

test("verification_deliveries fires when accepted links stop arriving, and ends as new ones do", async () => {
  const world = await watchedWorld({ alerts: { verificationDeliveries: { minimum: 6 } } });
  const signUp = async (prefix, count) => {
    for (let n = 0; n < count; n++) await world.verify(`${prefix}${n}@example.com`);
    await world.live(30 * SECOND, { each: world.reconcile });
  };
  const after = async (ms) => {
    world.clock.advance(ms);
    await world.reconcile();
    await world.watch();
  };
  await signUp("usual", 8);
  await after(40 * MINUTE);
  world.fake.respond(() => accept("nothing"));
  await signUp("few", 5);
  await after(5 * MINUTE);
  await signUp("more", 2);
  expect(await world.alerts()).toEqual([]);

  await after(5 * MINUTE);
  expect(newest(world).summary).toMatch(
    /7 people .* 0% of 7 messages were delivered, where 100% is usual.* no word since/,
  );
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(7);
  world.fake.respond(null);
  await signUp("mended", 6);
  await world.live(30 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("verification_deliveries"));
});

test("overall_cap fires while links are held", async () => {
  const world = await watchedWorld({ settings: { verification: { overall: { max: 2, per: "1m" } } } });
  for (const name of "abcd") await world.verify(`${name}@example.com`);
  await world.live(15 * SECOND);
  expect(newest(world).summary).toMatch(
    /^Links for 2 people .* cap of 2 links in 1m\. The last will go at .*12:01 UTC/,
  );
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(2);
  await world.live(75 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("overall_cap"));
});

test("reconciler_lag waits its ten minutes for a new installation's first reading", async () => {
  const world = await watchedWorld();
  world.fake.respondToReads(() => ({ status: 500, body: "Down" }));
  await world.live(MINUTE, { each: world.reconcile });
  expect(await world.alerts()).toEqual([]);
  world.clock.advance(10 * MINUTE);
  await world.live(45 * SECOND, { each: world.reconcile });
  expect(newest(world).rule).toBe("reconciler_lag");
});

test("reconciler_lag gives the provider's error, and a restart alone raises nothing", async () => {
  const world = await watchedWorld();
  await world.send("ann@example.com");
  await world.drain();
  world.clock.advance(20 * MINUTE);
  await world.watch();
  await world.live(45 * SECOND, { each: world.reconcile });
  expect(await world.alerts()).toEqual([]);

  world.fake.respondToReads(() => ({ status: 500, body: "Down for ann@example.com" }));
  await world.send("bob@example.com");
  await world.drain();
  world.clock.advance(11 * MINUTE);
  await world.live(45 * SECOND, { each: world.reconcile });
  expect(newest(world).summary).toMatch(/at main .* 1 accepted message .* The last request failed: .*500/);
  expect(newest(world).summary).not.toContain("ann@");
  world.fake.respondToReads(null);
  await world.live(MINUTE, { each: world.reconcile });
  expect(world.heard()).toEqual(firedThenResolved("reconciler_lag"));
});

test("engine_stalled fires when due mail meets no engine", async () => {
  const world = await watchedWorld();
  await world.live(3 * MINUTE, { stopped: true });
  expect(await world.alerts()).toEqual([]);
  await world.sendMany(3);
  await world.live(135 * SECOND, { stopped: true });
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(3);
  await world.live(45 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("engine_stalled"));
});

test("webhook_backlog: many at once for an endpoint that is down, and one if it waits long", async () => {
  const app = await receiverForTest();
  const webhooks = [{ url: app.url, name: "shop", secret: `whsec_${"a".repeat(32)}`, events: ["message.accepted"] }];
  const world = await watchedWorld({ settings: { webhooks }, alerts: { webhookBacklog: { minimum: 50 } } });
  const pass = sendWebhooks(world.ctx.settings.webhooks[0]);
  const each = () => pass(world.ctx, world.limits());
  app.answer = () => ({ status: 503 });
  await world.sendMany(60);
  await world.live(45 * SECOND, { each });
  expect(newest(world).summary).toBe(
    "The app has not heard 60 webhooks, the oldest from 2026-01-15 12:00 UTC, because the endpoint shop takes none of them.",
  );
  expect(await world.rowsBehind(newest(world).url)).toHaveLength(60);
  app.answer = () => ({ status: 200 });
  await world.live(MINUTE, { each });
  expect(world.heard()).toEqual(firedThenResolved("webhook_backlog"));

  app.answer = () => ({ status: 400 });
  await world.send("ann@example.com");
  await world.live(4 * MINUTE, { each });
  expect(world.heard()).toHaveLength(2);
  await world.live(2 * MINUTE, { each });
  expect(newest(world).summary).toMatch(/^The app has not heard 1 webhook, .* refuses them/);
});

test("recipient_flood names the stream and template, links to the pause, and ignores a wave to many", async () => {
  const world = await watchedWorld();
  const notice = (n) => ({ template: "shipment-status", data: { trackingNumber: `SL-${n}`, status: "in_transit" } });
  await world.post("/templates/shipment-status/pause");
  await world.sendMany(200, "person", { ...notice(0), bcc: "archive@example.com" });
  await world.watch();
  expect(world.heard()).toEqual([]);

  const messages = Array.from({ length: 60 }, (_, n) => ({
    idempotencyKey: `loop-${n}`,
    stream: "shipment",
    to: "ann@example.com",
    ...notice(n),
  }));
  await world.post("/messages/batch", { messages });
  await world.watch();
  expect(newest(world)).toMatchObject({
    summary: expect.stringMatching(
      /posted 60 messages to 1 person .* stream shipment, with the template shipment-status\./,
    ),
    url: "http://ledger.test/providers?pause=template%3Ashipment-status",
  });
  await world.post("/bulk-actions", { action: "close", filter: { to: "ann@example.com" } });
  await world.runBulk();
  await world.live(45 * SECOND);
  expect(world.heard()).toEqual(firedThenResolved("recipient_flood"));
});
