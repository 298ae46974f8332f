import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { chartTotals, readAll } from "@/test/support/lists";
import { worldForTest } from "@/test/support/world";
import { CHART_NAMES } from "./charts";

const ONE_TRY = { streams: { shipment: { retry: { attempts: 1 } } } };
const signalsOf = async (world, window = "1h") => (await world.get(`/signals?window=${window}`)).body;

describe.each([
  ["Postgres", false],
  ["the embedded database", true],
])("on %s", (_name, embedded) => {
  test("an empty ledger gives zeros and empty charts", async () => {
    const world = await worldForTest({ embedded });
    expect(await signalsOf(world)).toMatchObject({
      pendingVerificationAge: { count: 0, oldestSeconds: 0, p50Seconds: 0, p95Seconds: 0 },
      terminalFailuresByStatusClass: { 429: 0, "4xx": 0, "5xx": 0, no_reply: 0, bounce: 0 },
      duplicateKeys: { replays: 0, conflicts: 0, suspected: 0, possible: 0 },
      reviewShare: { needsReview: 0, total: 0, ratio: 0 },
    });
    for (const name of CHART_NAMES) expect(await chartTotals(world, name), name).toEqual({});
  });

  test("each failure class and the review share equal their lists and their charts", async () => {
    const world = await worldForTest({ embedded, settings: ONE_TRY });
    await world.send("malformed+old@example.com");
    await world.drain();
    world.clock.advance(2 * HOUR);
    const counts = { throttled: 1, malformed: 2, flaky: 3, lost: 1, invalid: 4, full: 1, fine: 4 };
    world.fake.script("lost+0@example.com", [{ kind: "lose_reply" }]);
    for (const [name, count] of Object.entries(counts)) {
      await world.sendMany(count, `${name}+`);
      await world.drain();
    }
    await world.reconcile();

    const { since, terminalFailuresByStatusClass: failures, reviewShare } = await signalsOf(world);
    expect(failures).toEqual({ 429: 1, "4xx": 2, "5xx": 3, no_reply: 1, bounce: 5, other: 0 });
    for (const [statusClass, count] of Object.entries(failures))
      expect(await readAll(world, "/messages", { statusClass, since }), statusClass).toHaveLength(count);
    expect({ other: 0, ...(await chartTotals(world, "failures")) }).toEqual(failures);

    expect(reviewShare).toEqual({ needsReview: 8, total: 16, ratio: 0.5 });
    expect(await readAll(world, "/messages", { state: "needs_review", since })).toHaveLength(8);
    expect(await readAll(world, "/messages", { since })).toHaveLength(16);
    expect(await chartTotals(world, "review")).toEqual({ needs_review: 8, messages: 16 });
    expect(await chartTotals(world, "suppressions")).toEqual({ invalid_recipient: 4 });
    expect((await signalsOf(world, "24h")).terminalFailuresByStatusClass["4xx"]).toBe(3);

    const queues = (await world.get("/review-queues")).body.items;
    expect(queues.reduce((sum, { messages }) => sum + messages, 0)).toBe(9);
    for (const { reason, messages } of queues)
      expect(await readAll(world, "/messages", { state: "needs_review", reason }), reason).toHaveLength(messages);
    for (const [state, count] of Object.entries((await world.get("/message-counts")).body.byState))
      expect(await readAll(world, "/messages", { state }), state).toHaveLength(count);
  });
});

test("pending age counts unsent links however old, and no link that waits for a click", async () => {
  const world = await worldForTest();
  await world.verify("unclicked@example.com");
  await world.verify("invalid@example.com");
  const oldest = await world.verify("flaky@example.com");
  await world.dispatch();
  await world.post("/streams/verification/pause", {});
  await world.reconcile();
  const started = Date.parse((await world.message(oldest.delivery.messageId)).createdAt);
  world.clock.advance(started + 2 * HOUR - 45 * SECOND - world.clock.now());
  await world.verify("second@example.com");
  world.clock.advance(40 * SECOND);
  await world.verify("third@example.com");
  world.clock.advance(5 * SECOND);

  const { histogram, ...age } = (await signalsOf(world, "15m")).pendingVerificationAge;
  expect(age).toEqual({ count: 3, oldestSeconds: 7200, p50Seconds: 45, p95Seconds: 7200 });
  expect(histogram.filter(({ byLastOutcome }) => Object.keys(byLastOutcome).length > 0)).toEqual([
    { fromSeconds: 0, byLastOutcome: { not_tried: 1 } },
    { fromSeconds: 30, byLastOutcome: { not_tried: 1 } },
    { fromSeconds: 3600, byLastOutcome: { unavailable: 1 } },
  ]);
  const initials = async (stage) =>
    (await readAll(world, "/stuck-verifications", { stage })).map(({ emailMasked }) => emailMasked[0]);
  expect(await initials("unsent")).toEqual(["f", "s", "t"]);
  expect(await initials("unclicked")).toEqual(["u"]);
  expect(await initials("rejected")).toEqual(["i"]);
  expect((await world.get("/stuck-verifications/counts")).body).toEqual({ unsent: 3, unclicked: 1, rejected: 1 });
});

test("asking for another link during an outage does not reset the age", async () => {
  const world = await worldForTest();
  const { id } = await world.verify("ann@example.com");
  world.clock.advance(5 * MINUTE);
  await world.post(`/verifications/${id}/resend`);
  expect((await signalsOf(world)).pendingVerificationAge).toMatchObject({ count: 1, oldestSeconds: 300 });

  await world.drain();
  world.clock.advance(5 * MINUTE);
  await world.post(`/verifications/${id}/resend`);
  expect((await signalsOf(world)).pendingVerificationAge).toMatchObject({ count: 1, oldestSeconds: 0 });
});

test("the charts keep messages apart from attempts, and follow sign-ups to the click", async () => {
  const world = await worldForTest();
  for (const name of ["clicks", "throttled", "flaky", "silent"]) await world.verify(`${name}@example.com`);
  await world.drain();
  await world.reconcile();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("clicks@example.com") });
  await world.verify("unsent@example.com");

  expect(world.fake.requests).toHaveLength(8);
  expect(await chartTotals(world, "traffic")).toEqual({ messages: 5, attempts: 8 });
  expect(await chartTotals(world, "throttled")).toEqual({ main: 2 });
  expect(await chartTotals(world, "verifications")).toEqual({ created: 5, accepted: 4, delivered: 3, confirmed: 1 });
  const delays = await chartTotals(world, "delays");
  expect(delays.retry_after).toBe(2);
  expect(delays.backoff).toBeGreaterThanOrEqual(3);
  expect(delays.backoff).toBeLessThanOrEqual(3.75);
  const { at } = world.fake.mailbox.at(-1);
  expect((await chartTotals(world, "link-wait")).longest).toBeCloseTo((at - world.fake.requests[0].at) / 1000);
});

test("a link made by a clock that is ahead has no negative wait", async () => {
  const world = await worldForTest();
  world.clock.advance(MINUTE);
  await world.verify("ann@example.com");
  world.clock.advance(-50);
  const { points } = (await world.get("/charts/link-wait?window=1h")).body;
  expect(points.flatMap(({ values }) => Object.values(values))).toEqual([0, 0, 0]);
});

test("notices are followed to delivery, apart from sign-ups, sign-ins and a relay that reports none", async () => {
  const world = await worldForTest({
    fakes: { main: {}, relay: { type: "smtp" } },
    settings: { streams: { digest: { providers: ["relay"] } } },
  });
  for (const name of ["ann", "bo", "full", "malformed"]) await world.send(`${name}@example.com`);
  for (const stream of ["digest", "sign-in"]) await world.send("cy@example.com", { stream });
  await world.verify("di@example.com");
  await world.drain();
  await world.reconcile();
  expect(await chartTotals(world, "notices")).toEqual({ created: 5, accepted: 4, unreported: 1, delivered: 2 });
});

test("a provider shows its state, its recent attempts and its last errors", async () => {
  const world = await worldForTest();
  await world.sendMany(3);
  await world.dispatch();
  const { id } = await world.send("throttled@example.com");
  await world.dispatch();
  expect((await world.get("/providers")).body.items).toMatchObject([
    {
      name: "main",
      state: "throttled",
      recent: { attempts: 4, accepted: 3 },
      lastErrors: [{ messageId: id, status: 429 }],
    },
  ]);
});

test("a wrong window or chart name is refused with the way out", async () => {
  const world = await worldForTest();
  for (const window of ["soon", "91d", "-1h"])
    expect((await world.get(`/signals?window=${window}`)).body, window).toMatchObject({ status: 422, field: "window" });
  const { status, body } = await world.get("/charts/constructor");
  expect([status, body.detail]).toEqual([404, expect.stringContaining("traffic")]);
});
