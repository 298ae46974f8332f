import { expect, test } from "vitest";
import { alerts } from "@/db/schema/alerts";
import { DAY, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { TROUBLE_KINDS } from "@/lib/reports/troubles";
import { recordPass } from "@/lib/runtime/passes";
import { worldForTest } from "@/test/support/world";
import { tellTrouble } from "./tell-trouble";

const failWith = (step, count) => async (world) => {
  world.fake.respond(() => step);
  await world.sendMany(count);
  await world.dispatch();
};

const pausing = (path, content?) => async (world) => {
  await world.post(`${path}/pause`, {});
  await world.send("ann@example.com", content);
  await world.send("ann@example.com", content);
};

const fire = (rule) => (world) => {
  const now = world.clock.now();
  const times = { since: now, seenAt: now, firedAt: now };
  return world.ctx.db.insert(alerts).values({ id: newId(now), rule, subject: "", summary: "So.", path: "/", ...times });
};

const STATUS = { template: "shipment-status", data: { trackingNumber: "SL-1", status: "in_transit" } };

/** How to cause each trouble, and the sentence that must then open the overview. */
const CASES = {
  engine_stalled: [
    async (world) => {
      await world.sendMany(2);
      world.clock.advance(3 * MINUTE);
    },
    /^Mail for 2 people has been waiting since .+, because no engine is running\.$/,
  ],
  credentials: [
    failWith({ kind: "auth" }, 20),
    /^Mail for 20 people .+ main refuses our key or account \(answering 401\)\.$/,
  ],
  outage: [failWith({ kind: "unavailable" }, 20), /^Mail for 20 people .+ because main is down \(answering 503\)\.$/],
  failing: [
    failWith({ kind: "unavailable" }, 3),
    /^Mail for 3 people .+ because main keeps failing \(answering 503\)\.$/,
  ],
  sender_held: [
    failWith({ kind: "unverified_sender" }, 2),
    /^Mail for 2 people .+ main refuses to send from no-reply@example\.com\.$/,
  ],
  domain: [
    async (world) => {
      await world.send("ann@example.org");
      await world.sendMany(10, "full+");
      await world.drain();
      await world.reconcile();
    },
    /^The mail server of example\.com has refused mail for 10 people since .+\.$/,
  ],
  provider_paused: [pausing("/providers/main"), /^Mail for 1 person .+ paused the provider main\.$/],
  stream_paused: [pausing("/streams/shipment"), /^Mail for 1 person .+ paused the stream shipment\.$/],
  app_paused: [pausing("/apps/default"), /^Mail for 1 person .+ paused the app default\.$/],
  template_paused: [
    pausing("/templates/shipment-status", STATUS),
    /^Mail for 1 person .+ paused the template shipment-status\.$/,
  ],
  throttled: [
    failWith({ kind: "throttle", retryAfter: "20" }, 3),
    /^Mail for 3 people is waiting, because main has asked us to slow down since .+\.$/,
  ],
  links_late: [
    async (world) => {
      await world.verify("outage@example.com");
      await world.drain();
      world.clock.advance(3 * MINUTE);
    },
    /^1 person cannot finish signing up: their link has been unsent since .+, as the provider was unavailable\.$/,
  ],
  stream_late: [
    async (world) => {
      await world.send("malformed@example.com", { stream: "sign-in" });
      await world.dispatch();
      world.clock.advance(3 * MINUTE);
    },
    /^Mail for 1 person on the stream sign-in has not gone out since .+\.$/,
  ],
  backlog: [
    async (world) => {
      await world.sendMany(3);
      world.clock.advance(16 * MINUTE);
      await recordPass(world.ctx, "dispatch");
    },
    /^Mail for 3 people on the stream shipment has been waiting since .+, because other mail is ahead of it\.$/,
  ],
  critical_alert: [fire("verification_deliveries"), /^The alert “Links not arriving” has been firing since .+\.$/],
  alert: [fire("duplicate_keys"), /^The alert “Duplicate keys” has been firing since .+\.$/],
  alert_ending: [fire("provider_held"), /^What raised the alert “Provider not sending” has passed\.$/],
  sign_ins_missed: [
    async (world) => {
      await world.send("ann@example.com", { stream: "sign-in", expiresAt: iso(world.clock.now() + 1) });
      world.clock.advance(2);
      await world.reconcile();
    },
    /^Sign-in mail for 1 person has expired before it could go, since .+\.$/,
  ],
  bounces: [
    async (world) => {
      await failWith({ kind: "invalid_recipient" }, 12)(world);
      await world.reconcile();
    },
    /^Mail to 12 people has bounced since .+ 12 of them at example\.com\.$/,
  ],
  lost_replies: [
    failWith({ kind: "lose_reply", sent: true }, 2),
    /^Mail for 2 people has been in doubt since .+ replies were lost\.$/,
  ],
  review: [
    failWith({ kind: "invalid_request" }, 2),
    /^Mail for 2 people has needed a decision since .+ “bad request”\.$/,
  ],
  reconciler_behind: [
    async (world) => {
      await failWith({ kind: "accept" }, 1)(world);
      world.clock.advance(6 * MINUTE);
    },
    /^Deliveries and bounces at main have not been read in full since .+\.$/,
  ],
};

const troublesOf = async (world) => (await world.get("/troubles")).body.items;

test.each(TROUBLE_KINDS)("the overview opens with %s", async (kind) => {
  const [cause, sentence] = CASES[kind];
  const world = await worldForTest();
  const started = world.clock.now();
  await cause(world);
  const [first] = await troublesOf(world);
  expect(first.kind).toBe(kind);
  expect(Math.abs(Date.parse(first.since) - started)).toBeLessThan(SECOND);
  expect(tellTrouble(first).sentence).toMatch(sentence);
});

test("all is well once an outage has passed, and mail for later is no trouble", async () => {
  const world = await worldForTest();
  await CASES.outage[0](world);
  world.fake.respond(null);
  await world.drain();
  await world.send("ann@example.com", { sendAt: "2026-01-16T00:00:00Z" });
  world.clock.advance(4 * MINUTE);
  await world.reconcile();
  await recordPass(world.ctx, "dispatch");
  expect(await troublesOf(world)).toEqual([]);
});

test("missed sign-in mail leaves the overview by itself after a day", async () => {
  const world = await worldForTest();
  await CASES.sign_ins_missed[0](world);
  world.clock.advance(DAY - MINUTE);
  await world.reconcile();
  expect(await troublesOf(world)).toMatchObject([{ kind: "sign_ins_missed" }]);
  world.clock.advance(MINUTE);
  expect(await troublesOf(world)).toEqual([]);
});

test("an outage that failover covers says where the mail goes", async () => {
  const world = await worldForTest({
    fakes: { main: {}, spare: {} },
    settings: {
      streams: { shipment: { providers: ["main", "spare"] }, verification: { providers: ["main", "spare"] } },
    },
  });
  await CASES.outage[0](world);
  await world.drain();
  expect(tellTrouble((await troublesOf(world))[0])).toMatchObject({
    tone: "warn",
    sentence: expect.stringMatching(/^Mail has been going through spare since .+, because main is down/),
  });
});

test("a canary's provider is blamed for the canary's mail alone", async () => {
  const canary = { templates: [STATUS.template], percent: 100, provider: "candidate" };
  const world = await worldForTest({
    fakes: { main: {}, candidate: {} },
    settings: { streams: { shipment: { canary } } },
  });
  for (const name of ["main", "candidate"]) await world.post(`/providers/${name}/pause`, {});
  await world.sendMany(5);
  await world.send("ann@example.com", STATUS);
  expect(await troublesOf(world)).toMatchObject([
    { subject: "main", people: 6 },
    { subject: "candidate", people: 1 },
  ]);
});

test("the time and cause of the oldest unsent link are not said of everyone who waits", async () => {
  const world = await worldForTest();
  await CASES.links_late[0](world);
  await world.verify("ann@example.com");
  const late = (await troublesOf(world)).find(({ kind }) => kind === "links_late");
  expect(tellTrouble(late).sentence).toMatch(/^2 people cannot finish signing up: the oldest link has been unsent/);
});

test("a domain that has just begun to refuse is named, whatever it took earlier in the hour", async () => {
  const world = await worldForTest();
  await world.sendMany(60);
  await world.drain();
  world.clock.advance(10 * MINUTE);
  await CASES.domain[0](world);
  expect((await troublesOf(world))[0]).toMatchObject({ kind: "domain", subject: "example.com", people: 10 });
});

test("the link for lost replies lists only the mail in doubt", async () => {
  const world = await worldForTest();
  await CASES.lost_replies[0](world);
  await world.send("ann@example.com");
  const { href } = tellTrouble((await troublesOf(world))[0]).action;
  expect((await world.get(href)).body.items).toHaveLength(2);
});
