import { describe, expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { ANN } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";
import { applyEvents } from "./apply-events";
import { poll } from "./poll";
import { recordEvents } from "./record-events";

const DMARC = "550 5.7.26 Unauthenticated email is not accepted due to the domain's DMARC policy";
const DELIVERED = { state: "delivered" };
const REFUSED = { state: "needs_review", reason: "refused" };

/** One accepted mail of which nothing is known yet, and ways to hear of it. */
async function mailAt(type, settings?) {
  const world = await worldForTest({ fakes: { main: { type } }, settings });
  world.fake.respond(() => ({ kind: "accept", then: "nothing" }));
  const { id } = await world.send(ANN);
  await world.dispatch();
  return {
    world,
    publish(event, edit?) {
      world.clock.advance(5 * SECOND);
      return world.fake.webhook(world.fake.publish(ANN, event), edit);
    },
    async push({ headers, body }) {
      const given = { authorization: "", ...Object.fromEntries(headers) };
      expect((await world.post("/api/hooks/main", new Uint8Array(body), given)).status).toBe(200);
    },
    async poll() {
      await poll(world.ctx, world.limits(MINUTE));
      await world.reconcile();
    },
    message: () => world.message(id),
    suppressed: async () => (await world.rows("select 1 from suppressions where lifted_at is null")).length,
  };
}

describe.each([
  ["as they happened", (requests) => requests],
  ["in reverse", (requests) => requests.toReversed()],
])("with webhooks arriving %s", (_, inOrder) => {
  const [DELIVERY, FULL] = [{ kind: "delivered" }, { kind: "soft_bounced" }];
  const AWAY = { kind: "soft_bounced", diagnostic: "" };
  const asType = (Type) => (record) => (record.Type ? { ...record, Type } : record);
  const noSeverity = ({ severity: _, ...event }) => event;

  test.each([
    ["ses", "an out-of-office reply", [DELIVERY, AWAY], DELIVERED],
    ["resend", "an out-of-office reply", [DELIVERY, AWAY], DELIVERED],
    ["ses", "a mailbox that is full after all", [DELIVERY, FULL], REFUSED],
    ["resend", "a temporary failure alone", [AWAY], REFUSED],
    ["postmark", "SoftBounce, then a delivery", [FULL, DELIVERY], DELIVERED],
    ["postmark", "DnsError, then a delivery", [FULL, DELIVERY], DELIVERED, asType("DnsError")],
    ["postmark", "SpamNotification after a delivery", [DELIVERY, FULL], DELIVERED, asType("SpamNotification")],
    ["postmark", "Blocked, and a delivery", [FULL, DELIVERY], REFUSED, asType("Blocked")],
    ["mailgun", "a 4xx with no severity", [{ kind: "deferred" }], { state: "accepted" }, noSeverity],
    ["mailgun", "a 5xx with no severity", [FULL], REFUSED, noSeverity],
    ["mailgun", "a failure with no severity or code, and a delivery", [AWAY, DELIVERY], DELIVERED, noSeverity],
  ])("%s: %s", async (type, _, events, expected, edit?) => {
    const mail = await mailAt(type);
    for (const request of inOrder(events.map((event) => mail.publish(event, edit)))) await mail.push(request);
    expect(await mail.message()).toMatchObject(expected);
    // Resend's list then shows only "bounced".
    if (type === "resend") await mail.poll();
    expect(await mail.message()).toMatchObject(expected);
    expect(await mail.suppressed()).toBe(0);
  });
});

test.each(["before", "after"])("a bare label that is polled %s a diagnostic does not overrule it", async (order) => {
  const mail = await mailAt("resend");
  const request = mail.publish({ kind: "bounced", diagnostic: DMARC });
  if (order === "before") await mail.poll();
  await mail.push(request);
  await mail.poll();
  expect(await mail.message()).toMatchObject(REFUSED);
  expect(await mail.suppressed()).toBe(0);
});

test.each(["ses", "sendgrid", "mailgun", "postmark", "resend"])(
  "a bounce from %s that blames the sender suppresses nobody",
  async (type) => {
    const mail = await mailAt(type);
    await mail.push(mail.publish({ kind: "bounced", diagnostic: "550 5.1.1 <no-reply@example.com>: User unknown" }));
    await mail.poll();
    expect(await mail.message()).toMatchObject(REFUSED);
    expect(await mail.suppressed()).toBe(0);
  },
);

describe("a bounce that gives no cause, at SES with a webhook and no queue", () => {
  async function afterBounce() {
    const mail = await mailAt("ses", { providers: { main: { queueUrl: undefined } } });
    await mail.push(mail.publish({ kind: "bounced", diagnostic: "Delivery has failed" }));
    return mail;
  }

  test("is settled by SES's own list", async () => {
    const mail = await afterBounce();
    await mail.poll();
    expect(await mail.message()).toMatchObject({ state: "undeliverable" });
  });

  test("shows in review while that list cannot be asked, and is settled once it can", async () => {
    const mail = await afterBounce();
    mail.world.fake.respondToReads(() => ({ status: 429, body: {} }));
    await mail.poll();
    mail.world.clock.advance(3 * MINUTE);
    await mail.poll();
    expect(await mail.message()).toMatchObject(REFUSED);
    mail.world.fake.respondToReads(null);
    mail.world.clock.advance(MINUTE);
    await mail.poll();
    expect(await mail.message()).toMatchObject({ state: "undeliverable" });
  });
});

test("SendGrid's late bounces, which name only the address, each find the newest mail that has not failed", async () => {
  const mail = await mailAt("sendgrid");
  const { world } = mail;
  const others = [];
  for (const to of [ANN, "bo@example.com"]) {
    world.clock.advance(HOUR);
    others.push((await world.send(to)).id);
    await world.dispatch();
  }
  await mail.push(mail.publish({ kind: "delivered" }));
  const states = async () =>
    [await mail.message(), ...(await Promise.all(others.map(world.message)))].map(({ state }) => state);
  const withoutIds = ({ sg_message_id: _id, sendledger_id: _tag, ...event }) => event;
  await mail.push(mail.publish({ kind: "bounced" }, withoutIds));
  expect(await states()).toEqual(["accepted", "undeliverable", "accepted"]);
  await mail.push(mail.publish({ kind: "bounced" }, withoutIds));
  expect(await states()).toEqual(["undeliverable", "undeliverable", "accepted"]);
});

test("half of a surrogate pair, in any field of an event, loses nothing", async () => {
  const mail = await mailAt("postmark");
  const spoil = (record) => Object.entries(record).map(([name, value]) => ({ ...record, [name]: `${value}\ud83d` }));
  await mail.push(
    mail.publish({ kind: "delivered" }, (record) => [
      ...spoil(record),
      { ...record, RecordType: `${"x".repeat(99)}📦` },
    ]),
  );
  expect(await mail.message()).toMatchObject(DELIVERED);
});

test("polling that stopped for longer than Mailgun keeps logs goes on from the oldest, and shows the gap", async () => {
  const mail = await mailAt("mailgun");
  const { world } = mail;
  await mail.poll();
  const stoppedAt = world.clock.now();
  const reconciler = async () => (await world.get("/providers")).body.items[0].reconciler;
  expect((await reconciler()).gap).toBeNull();
  world.clock.advance(7 * DAY);
  mail.publish({ kind: "bounced" });
  world.clock.advance(2 * DAY);
  await mail.poll();
  expect(await mail.message()).toMatchObject({ state: "undeliverable" });
  const { gap, lastError, lagSeconds } = await reconciler();
  expect([lastError, lagSeconds]).toEqual([null, 0]);
  expect(Math.abs(Date.parse(gap.from) - stoppedAt)).toBeLessThan(MINUTE);
  expect(gap.to > iso(world.clock.now() - 3 * DAY) && gap.to < iso(world.clock.now() - 2 * DAY)).toBe(true);
});

describe("asking about older mail", () => {
  async function withKnownReceipts(count) {
    const world = await worldForTest({ fakes: { main: { type: "sendgrid" } } });
    await world.sendMany(count);
    await world.dispatch();
    const delivered = world.fake.requests.map(({ id, tag }) => ({
      key: id,
      type: "delivered",
      label: "delivered",
      tag,
      occurredAt: null,
    }));
    await recordEvents(
      world.ctx,
      world.ctx.providers.get("main"),
      delivered.map((event) => ({ failure: null, diagnostic: null, ...event })),
    );
    await applyEvents(world.ctx, count);
    const due = async () => (await world.rows("select 1 from receipts where urgency = 1")).length;
    return { world, due };
  }

  test("ends at its time limit, even when no question costs a request", async () => {
    const { world, due } = await withKnownReceipts(100);
    let time = world.clock.now();
    const clock = { now: () => (time += 10), sleep: async () => {} };
    const providers = new Map([["main", { ...world.ctx.providers.get("main"), readFeed: undefined }]]);
    await poll({ ...world.ctx, clock, providers }, world.limits(SECOND));
    expect(await due()).toSatisfy((left) => left > 50 && left < 100);
  });

  test("ends at a stop, without waiting for an answer that does not come", async () => {
    const stop = new AbortController();
    const { world } = await mailAt("sendgrid");
    const eventsOf = () => new Promise(() => setImmediate(() => stop.abort()));
    const provider = { ...world.ctx.providers.get("main"), eventsOf, readFeed: undefined };
    const ctx = { ...world.ctx, providers: new Map([["main", provider]]) };
    expect(await poll(ctx, { ...world.limits(), signal: stop.signal })).toEqual({ questions: 0, events: 0 });
  });
});
