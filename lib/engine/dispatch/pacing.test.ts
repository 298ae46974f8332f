import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";

const EVENTUALLY = { timeout: 60_000, interval: 20 };
const AT_FIRST = 8;
/** The third refusal of a key holds the provider, so each of the first two may let one more leave. */
const BEFORE_A_KEY_IS_HELD = AT_FIRST + 2;

const oneAtATime = { providers: { main: { concurrency: 1 } } };
const twoProviders = (stream = {}) =>
  worldForTest({
    fakes: { main: {}, relay: {} },
    settings: { streams: { shipment: { providers: ["main", "relay"], ...stream } } },
  });
const routes = ({ attempts }) => attempts.map(({ provider, routeReason }) => `${provider}:${routeReason}`);

test("a sign-up goes first, then due retries, then untried mail", async () => {
  const world = await worldForTest({ settings: oneAtATime });
  world.fake.script("retry@example.com", [{ kind: "unavailable" }]);
  await world.send("retry@example.com");
  await world.dispatch();
  await world.send("untried@example.com");
  world.clock.advance(3 * SECOND);
  await world.verify("signup@example.com");
  await world.dispatch();
  expect(world.fake.requests.slice(1).map(({ to }) => to.split("@")[0])).toEqual(["signup", "retry", "untried"]);
});

test("a configured rate is shared by all processes, and its sends are evenly spaced", async () => {
  const world = await worldForTest({ settings: { providers: { main: { ratePerSecond: 10 } } } });
  const processes = [world.runtime, await world.openProcess()];
  await world.sendMany(20);
  while (world.fake.requests.length < 20) {
    await Promise.all(processes.map(({ dispatcher }) => dispatcher.pass(world.limits(0))));
    world.clock.advance(20);
  }
  const times = world.fake.requests.map(({ at }) => at);
  expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBeGreaterThanOrEqual(80);
  expect(times.at(-1) - times[0]).toBeGreaterThanOrEqual(1900);
  expect(times.at(-1) - times[0]).toBeLessThan(2000);
});

test("a long 429 pauses the provider; another message probes after 30 s, and its acceptance ends the pause", async () => {
  const world = await worldForTest({ settings: oneAtATime });
  const start = world.clock.now();
  world.fake.script("person0@example.com", [{ kind: "throttle", retryAfter: "600" }]);
  await world.sendMany(3);
  await world.drain();
  expect(world.fake.requests.map(({ to, at }) => [to[6], Math.floor((at - start) / SECOND)])).toEqual([
    ["0", 0],
    ["1", 30],
    ["2", 30],
    ["0", 600],
  ]);
});

test("a wait past the budget goes to review at once, and still binds a person's retry", async () => {
  const world = await worldForTest();
  world.fake.script("ann@example.com", [{ kind: "throttle", retryAfter: "3600" }]);
  world.fake.script("bo@example.com", [{ kind: "throttle", retryAfter: "9999999999" }]);
  const [ann, bo] = [await world.send("ann@example.com"), await world.send("bo@example.com")];
  await world.dispatch();
  for (const { id } of [ann, bo])
    expect(await world.message(id)).toMatchObject({ reason: "retry_after_too_long", statusClass: "429" });
  expect(Date.parse((await world.post(`/messages/${ann.id}/retry`)).body.nextAttemptAt)).toBe(world.clock.now() + HOUR);
});

test.each([
  ["a 429", { kind: "throttle", retryAfter: "20" }, AT_FIRST],
  ["a refused sender", { kind: "unverified_sender" }, AT_FIRST],
  ["a revoked key", { kind: "auth" }, BEFORE_A_KEY_IS_HELD],
])("%s, met while the holds are being read, counts before the next claim", async (_, refusal, most) => {
  const world = await worldForTest({ fakes: { main: { type: "resend" } } });
  await world.sendMany(30);
  let refuse = () => {};
  const refused = new Promise((resolve) => {
    refuse = () => resolve(refusal);
  });
  world.fake.respond(() => refused);
  const pass = world.dispatch();
  await expect.poll(() => world.fake.requests, EVENTUALLY).toHaveLength(AT_FIRST);
  const blocked = () =>
    world.rows("select from pg_stat_activity where datname = current_database() and wait_event = 'relation'");
  await world.ctx.reports.transaction(async (holder) => {
    await holder.execute(sql`lock table paces`);
    await expect.poll(blocked, EVENTUALLY).toHaveLength(1);
    refuse();
    await expect.poll(blocked, EVENTUALLY).toHaveLength(2);
  });
  await pass;
  expect(world.fake.requests.length).toBeLessThanOrEqual(most);
});

test.each([
  ["an outage", { kind: "unavailable" }, 0],
  ["a revoked key", { kind: "auth" }, BEFORE_A_KEY_IS_HELD],
])(
  "%s of 30 minutes leaves 2,000 messages waiting, and they go out by themselves afterwards",
  async (_, step, mostInReview) => {
    const world = await worldForTest();
    await world.sendMany(2000);
    world.fake.respond(() => step);
    const start = world.clock.now();
    for (
      ;
      world.clock.now() < start + 30 * MINUTE;
      world.clock.advance(world.clock.now() < start + MINUTE ? SECOND : 15 * SECOND)
    )
      await world.dispatch();
    expect(world.fake.requests.filter(({ at }) => at < start + MINUTE).length).toBeLessThanOrEqual(AT_FIRST + 30);
    expect(world.fake.requests.length).toBeLessThan(100);
    world.fake.respond(null);
    await world.drain();
    const { needs_review: inReview = 0, ...others } = await world.states();
    expect(inReview).toBeLessThanOrEqual(mostInReview);
    expect(others).toEqual({ accepted: 2000 - inReview });
    expect(new Set(world.fake.mailbox.map(({ to }) => to)).size).toBe(world.fake.mailbox.length);
  },
);

test.each([
  [
    [{ kind: "unavailable" }, { kind: "unavailable" }],
    ["main:first_choice", "main:first_choice", "relay:failover"],
  ],
  [[{ kind: "account" }], ["main:first_choice", "relay:failover"]],
  [
    [{ kind: "throttle" }, { kind: "throttle" }],
    ["main:first_choice", "main:first_choice", "main:first_choice"],
  ],
  [
    [{ kind: "error" }, { kind: "unavailable" }, { kind: "unavailable" }],
    ["main:first_choice", "main:in_doubt", "main:in_doubt", "main:in_doubt"],
  ],
])("after %j the attempts go to %j", async (steps, expected) => {
  const world = await twoProviders();
  world.fake.script("ann@example.com", steps);
  const { id } = await world.send("ann@example.com");
  await world.drain();
  expect(routes(await world.message(id))).toEqual(expected);
});

test("mail fails over from a held or paused provider, and comes back when it recovers", async () => {
  const world = await twoProviders();
  world.fake.respond(() => ({ kind: "unavailable" }));
  await world.sendMany(30);
  await world.drain();
  expect(world.fakes.relay.mailbox).toHaveLength(30);
  world.fake.respond(null);
  world.clock.advance(MINUTE);
  const next = async () => {
    const { id } = await world.send("next@example.com");
    await world.drain();
    return routes(await world.message(id));
  };
  expect(await next()).toEqual(["main:probe"]);
  expect(await next()).toEqual(["main:first_choice"]);
  await world.post("/providers/main/pause");
  expect(await next()).toEqual(["relay:failover"]);
  await world.post("/providers/main/resume");
  expect(await next()).toEqual(["main:first_choice"]);
});

test("a paused stream or template waits while other mail goes out", async () => {
  const world = await worldForTest();
  await world.send("template@example.com", {
    template: "shipment-status",
    data: { trackingNumber: "1", status: "sent" },
  });
  await world.send("plain@example.com");
  await world.verify("signup@example.com");
  await world.post("/streams/verification/pause");
  await world.post("/templates/shipment-status/pause", { note: "Typo" });
  await world.dispatch();
  expect(world.fake.requests.map(({ to }) => to)).toEqual(["plain@example.com"]);
  await world.post("/streams/verification/resume");
  await world.post("/templates/shipment-status/resume");
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(3);
});

test("a canary takes its share of the chosen templates to its own provider and policy", async () => {
  const world = await twoProviders({
    providers: ["main"],
    canary: { templates: ["shipment-status"], percent: 25, provider: "relay", retry: { attempts: 1 } },
  });
  await world.sendMany(20, "plain");
  const sent = await world.sendMany(200, "person", {
    template: "shipment-status",
    data: { trackingNumber: "1", status: "sent" },
  });
  const inCanary = sent.filter(({ canary }) => canary);
  world.fakes.relay.script(`person${sent.indexOf(inCanary[0])}@example.com`, [{ kind: "unavailable" }]);
  await world.drain();
  expect(Math.abs(inCanary.length - 50)).toBeLessThan(15);
  expect([world.fakes.relay.requests.length, world.fake.requests.length]).toEqual([
    inCanary.length,
    220 - inCanary.length,
  ]);
  expect(await world.message(inCanary[0].id)).toMatchObject({
    reason: "attempts_exhausted",
    attempts: [{ routeReason: "canary" }],
  });
});

test("automatic recovery releases a spent message once, after its provider has accepted other mail", async () => {
  const world = await worldForTest({
    settings: { streams: { shipment: { recovery: "automatic", retry: { attempts: 1 } } } },
  });
  world.fake.script("ann@example.com", Array(5).fill({ kind: "unavailable" }));
  const { id } = await world.send("ann@example.com");
  const attemptsAfterAWhile = async () => {
    await world.dispatch();
    await world.reconcile();
    await world.dispatch();
    world.clock.advance(MINUTE);
    return (await world.message(id)).attemptCount;
  };
  expect(await attemptsAfterAWhile()).toBe(1);
  for (const other of ["bo@example.com", "cy@example.com"]) {
    await world.send(other);
    expect(await attemptsAfterAWhile()).toBe(2);
  }
});
