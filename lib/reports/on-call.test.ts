import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { tellTrouble } from "@/app/(dashboard)/_overview/tell-trouble";
import { Conditions } from "@/app/(dashboard)/providers/conditions";
import { DAY, HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { recordPass } from "@/lib/runtime/passes";
import { watchedWorld } from "@/test/support/alerts";
import { signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

const troubles = async (world) => (await world.get("/troubles")).body.items;
const provider = async (world) => (await world.get("/providers")).body.items[0];

test("with little mail a provider shows as failing before it is held, and its hold counts everyone from the start", async () => {
  const world = await worldForTest();
  await world.send("early@example.com");
  await world.drain();
  world.clock.advance(MINUTE);
  const started = iso(world.clock.now());
  world.fake.respond(() => ({ kind: "unavailable" }));
  await world.sendMany(4);
  await world.drain();
  expect(await provider(world)).toMatchObject({ state: "failing", hold: null, stranded: 4 });
  expect((await troubles(world))[0]).toMatchObject({ kind: "failing", subject: "main", people: 4, since: started });

  expect((await world.get("/review-queues")).body.items).toMatchObject([{ messages: 4, byStatusClass: { "5xx": 4 } }]);

  await world.send("fifth@example.com");
  await world.drain(MINUTE);
  expect((await troubles(world))[0]).toMatchObject({ kind: "outage", people: 5, since: started, inReview: 4 });
  world.fake.respond(null);
  await world.drain();
  expect(await provider(world)).toMatchObject({ state: "healthy", failing: null, stranded: 4 });
});

test("one outage has one start and one count everywhere, and the 429s that follow it are not blamed for it", async () => {
  const world = await watchedWorld({
    alerts: { providerHeldFor: "30s", pendingVerificationAge: "1m" },
  });
  const started = iso(world.clock.now());
  world.fake.respond(() => ({ kind: "unavailable" }));
  let signUps = 0;
  await world.live(3 * MINUTE, { each: () => world.verify(`person${signUps++}@example.com`) });
  world.clock.advance(300);
  expect((await provider(world)).hold.since).toBe(started);
  expect(await troubles(world)).toMatchObject(
    expect.arrayContaining(
      ["outage", "links_late"].map((kind) => expect.objectContaining({ kind, since: started, people: signUps })),
    ),
  );
  for (const rule of ["provider_held", "pending_verification_age"])
    expect(await world.alerts(`rule=${rule}`)).toMatchObject([
      { since: started, summary: expect.stringContaining(`${signUps} people`) },
    ]);

  world.fake.respond(() => ({ kind: "throttle", retryAfter: "20" }));
  await world.post("/providers/main/probe");
  await world.dispatch();
  const told = await troubles(world);
  expect(told[0]).toMatchObject({ kind: "throttled", since: iso(world.fake.requests.at(-1).at) });
  expect(told.at(-1)).toMatchObject({ kind: "alert_ending", subject: "Provider not sending" });
});

test("a probe does not make its mail's wait begin again", async () => {
  const world = await worldForTest();
  world.fake.respond(() => ({ kind: "auth" }));
  await world.sendMany(3);
  await world.dispatch();
  await world.verify("ann@example.com");
  await world.drain(MINUTE);
  expect(world.fake.requests.filter(({ to }) => to === "ann@example.com").length).toBeGreaterThan(0);
  const { oldestSeconds } = (await world.get("/backlog")).body.items.find(({ stream }) => stream === "verification");
  // Its first probe came 2 s into the hold.
  expect(oldestSeconds).toBe(58);
});

test("mail that is long due is blamed neither on an old 429 nor on a limit that is not reached", async () => {
  const world = await worldForTest({ settings: { providers: { main: { ratePerSecond: 100 } } } });
  await world.send("throttled@example.com");
  await world.dispatch();
  world.clock.advance(5 * MINUTE);
  await recordPass(world.ctx, "dispatch");
  expect(await troubles(world)).toEqual([]);
  const { waitsFor } = (await world.get("/backlog")).body.items.find(({ stream }) => stream === "shipment");
  expect(waitsFor).toBe("other mail is ahead of it");
});

test("a provider whose events are read late says so and what mends it, until they are read", async () => {
  const world = await worldForTest();
  await world.send("ann@example.com");
  await world.dispatch();
  world.clock.advance(4 * MINUTE);
  expect((await provider(world)).reconciler.isBehind).toBe(false);
  world.clock.advance(2 * MINUTE);
  const behind = await provider(world);
  expect(behind.reconciler).toMatchObject({ isBehind: true, lastError: null });
  const card = renderToStaticMarkup(createElement(Conditions, { provider: behind }));
  for (const words of ["States are falling behind", "/api/hooks/main", "reconciler.requestsPerSecond"])
    expect(card).toContain(words);
  expect(tellTrouble((await troubles(world))[0]).advice).toMatch(/webhooks.+reconciler\.requestsPerSecond/);

  await world.reconcile();
  expect(renderToStaticMarkup(createElement(Conditions, { provider: await provider(world) }))).toBe("");
});

test("pausing a provider that is down resolves nothing, the remedy is to resume, and the link leaves out later mail", async () => {
  const world = await watchedWorld({ alerts: { providerHeldFor: "30s", disabled: ["pending_verification_age"] } });
  world.fake.respond(() => ({ kind: "unavailable" }));
  await world.sendMany(8);
  await world.send("later@example.com", { sendAt: iso(world.clock.now() + 5 * HOUR) });
  await world.live(MINUTE);
  expect(await world.rowsBehind(world.receivers[0].bodies()[0].url)).toHaveLength(8);

  await world.post("/providers/main/pause");
  await world.verify("ann@example.com");
  await world.live(4 * MINUTE);
  expect(world.heard()).toEqual(["provider_held firing"]);
  const told = (await troubles(world)).map(tellTrouble);
  expect(told.find(({ tone }) => tone === "bad").resume).toEqual({ kind: "provider", name: "main" });
  expect(told[0].sentence).toMatch(/main is down/);
  expect(told.map(({ advice }) => advice).join()).not.toMatch(/retry/i);

  world.fake.respond(null);
  await world.post("/providers/main/resume");
  await world.live(MINUTE + 15 * SECOND);
  expect(world.heard()).toEqual(["provider_held firing", "provider_held resolved"]);
});

test.each(["mark-sent", "close"])("a link in doubt is not called unsent, and %s ends its alert", async (verb) => {
  const world = await watchedWorld({
    fakes: { main: { type: "smtp" } },
    settings: { streams: { verification: { whenUnsure: "review" } } },
  });
  world.fake.respond(() => ({ kind: "lose_reply", sent: true }));
  const { delivery } = await world.verify("ann@example.com");
  await world.dispatch();
  world.clock.advance(6 * MINUTE);
  await world.reconcile();
  await world.live(15 * SECOND);
  expect(world.receivers[0].bodies()[0].summary).toMatch(/may or may not have gone out/);
  const oncall = await signedInAs(world, "oncall");
  expect((await oncall.call("POST", `/messages/${delivery.messageId}/retry`, {})).body).toMatchObject({
    field: "acceptDuplicateRisk",
    detail: expect.not.stringContaining("acceptDuplicateRisk"),
  });

  await world.post(`/messages/${delivery.messageId}/${verb}`);
  await world.live(MINUTE);
  expect([world.heard().at(-1), await troubles(world)]).toEqual(["pending_verification_age resolved", []]);
  expect(world.fake.mailbox).toHaveLength(1);
});

test("expired and suppressed mail is a terminal failure, and a copy counts from when it left", async () => {
  const world = await worldForTest();
  const old = await world.send("ann@example.com");
  await world.dispatch();
  world.clock.advance(DAY - HOUR);
  await world.post("/suppressions", { address: "bo@example.com" });
  await world.send("bo@example.com");
  await world.send("cy@example.com", { expiresAt: iso(world.clock.now() + SECOND) });
  await world.post(`/messages/${old.id}/retry`, { acceptDuplicateRisk: true });
  world.clock.advance(MINUTE);
  await world.dispatch();
  await world.reconcile();

  const signals = (await world.get("/signals?window=15m")).body;
  expect(signals).toMatchObject({
    terminalFailuresByStatusClass: { other: 2, "5xx": 0 },
    duplicateKeys: { possible: 1 },
  });
  expect((await world.get("/messages?statusClass=other")).body.items).toHaveLength(2);
  expect((await world.get("/duplicates?kind=possible&window=15m")).body.items).toMatchObject([
    { message: { id: old.id } },
  ]);
  world.clock.advance(16 * MINUTE);
  expect((await world.get("/signals?window=15m")).body.duplicateKeys.possible).toBe(0);
});

test("a held sender shows in the overview and on its own mail's timeline, and on no other", async () => {
  const world = await worldForTest();
  world.fake.respond(({ from }) => (from.includes("news") ? { kind: "unverified_sender" } : undefined));
  const held = await world.send("ann@example.com", { from: "news@shop.example" });
  await world.dispatch();
  const other = await world.send("bo@example.com");
  const blockedBy = async ({ id }) => (await world.get(`/messages/${id}/timeline`)).body.blockedBy;
  expect([await blockedBy(held), await blockedBy(other)]).toEqual(["sender_held", null]);
  expect(await troubles(world)).toMatchObject([{ kind: "sender_held", people: 1, detail: "news@shop.example" }]);
  expect((await provider(world)).state).toBe("healthy");
});

test("a refused sender's alert links to its mail alone, and shows its silence", async () => {
  const world = await watchedWorld();
  world.fake.respond(({ from }) => (from.includes("news") ? { kind: "unverified_sender" } : undefined));
  const held = await world.send("ann@example.com", { from: "news@shop.example" });
  await world.live(15 * SECOND);
  await world.send("bo@example.com", { from: "orders@shop.example" });
  expect(await world.rowsBehind(world.receivers[0].bodies()[0].url)).toMatchObject([{ id: held.id }]);
  const { until } = (await world.post("/alerts/rules/sender_held/silence", { for: "1h" })).body;
  expect(await world.alerts()).toMatchObject([{ rule: "sender_held", silencedUntil: until }]);
});

test("mail that has been deferred for hours stays on the overview and on its domain's page", async () => {
  const world = await watchedWorld({ fakes: { main: { type: "smtp" } } });
  world.fake.respond(({ to }) => (to.endsWith(".org") ? { kind: "defer" } : undefined));
  for (let n = 0; n < 10; n++) await world.send(`person${n}@example.org`);
  const since = iso(world.clock.now());
  await world.drain(2 * HOUR);
  await world.watch();
  const because = "the mail server of example.org asked us to wait";
  expect(await troubles(world)).toMatchObject([
    { kind: "domain", subject: "example.org", people: 10, since },
    { kind: "backlog", people: 10, detail: because, since },
  ]);
  expect((await world.get("/domains")).body).toMatchObject({
    items: [],
    stillDeferred: [{ domain: "example.org", messages: 10 }],
  });
  expect(await world.alerts()).toMatchObject([{ rule: "backlog", summary: expect.stringContaining(because) }]);

  await world.post("/streams/shipment/pause");
  await world.live(MINUTE);
  expect(world.heard()).toEqual(["backlog firing", "backlog resolved"]);
});

test("a backlog says what it waits for, and how much of it will expire first", async () => {
  const world = await worldForTest({ settings: { providers: { main: { ratePerSecond: 1 } } } });
  for (let n = 0; n < 100; n++)
    await world.send(`person${n}@example.com`, { expiresAt: iso(world.clock.now() + 80 * SECOND) });
  await world.runtime.dispatcher.pass(world.limits(MINUTE));
  const backlog = (await world.get("/backlog")).body.items.find(({ stream }) => stream === "shipment");
  expect(backlog.waitsFor).toBe("main limits requests to 1 a second");
  await world.drain();
  await world.reconcile();
  const expired = (await world.get("/messages?reason=expired")).body.items.length;
  expect(expired).toBeGreaterThan(10);
  expect(Math.abs(backlog.expiring - expired)).toBeLessThanOrEqual(2);
  expect(
    (await world.get("/charts/flow?window=15m")).body.points.reduce(
      (sum, { values }) => sum + (values.accepted ?? 0),
      0,
    ),
  ).toBe(100 - expired);
});
