import { afterAll, expect, test } from "vitest";
import { tellAction } from "@/components/words";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { signedInAs } from "@/test/support/people";
import { openWorld, worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";

async function pageOf(world, address = ANN, caller = world) {
  const { body } = await caller.call("GET", `/people/${world.ctx.vault.hash("address", address)}`);
  const [first] = [...body.problems, body.explained];
  const offered = first.repairs.filter(({ allowed }) => allowed);
  return { ...body, ...first, reply: body.reply, offered: offered.map(({ action }) => action) };
}

const repair = (world, { request: { method, path, body } }) => world.call(method, path, body);

async function settle(world) {
  await world.drain();
  world.clock.advance(2 * MINUTE);
  await world.reconcile();
}

const shared = await openWorld({ fakes: { main: { type: "mailgun" } } });
afterAll(() => shared.close());
const AGAIN = ["retry", "resend", "reject"];

test.each([
  ["fine", /was delivered to their mail server/, /spam folder/, AGAIN],
  ["silent", /no delivery has been reported/, /spam folder/, AGAIN],
  ["outage", /was not sent, because our provider kept failing/, /problem on our side/, AGAIN],
  ["full", /turned away, because their mailbox is full/, /make some room/, AGAIN],
  ["invalid", /mailbox does not exist/, /check its spelling/, ["lift", "reject"]],
  ["complaint", /reported our mail as spam/, /marked as unwanted/, ["lift"]],
])("tells support what became of a sign-up as %s@", async (name, headline, reply, offered) => {
  await shared.verify(`${name}@example.com`);
  await settle(shared);
  expect(await pageOf(shared, `${name}@example.com`)).toMatchObject({
    headline: expect.stringMatching(headline),
    reply: expect.stringMatching(reply),
    offered,
  });
});

test("speaks of a code, and never of a link, to someone who was sent a code", async () => {
  const world = await worldForTest();
  await world.post("/verifications", { accountId: "ann", email: ANN, method: "code" });
  await settle(world);
  const labels = (await pageOf(world)).repairs.map(({ label }) => label);
  expect(labels).toEqual(["Send the same code again", "Send a new code", "Reject…"]);
  world.clock.advance(HOUR);
  const { headline, advice, reply, repairs } = await pageOf(world);
  expect(headline).toBe("Their code expired before they used it.");
  expect(JSON.stringify([advice, reply, repairs])).not.toMatch(/link/);
});

test("the activity tells a new code from a new link", async () => {
  const world = await worldForTest();
  const verifications = [await world.verify(ANN, { method: "code" }), await world.verify(ANN)];
  world.clock.advance(2 * MINUTE);
  const { call } = await signedInAs(world, "support");
  for (const { id } of verifications) await call("POST", `/verifications/${id}/resend`);
  const { actions, problems } = await pageOf(world);
  const told = ["The support asked for a new code", "The support asked for a new link"];
  expect(actions.slice(0, 2).map(tellAction).sort()).toEqual(told);
  expect(problems.map(({ lastRepair }) => tellAction(lastRepair)).sort()).toEqual(told);
  const [{ id, version }] = verifications;
  expect((await world.post(`/verifications/${id}/resend`, { version })).body.detail).toContain("sent a new code");
});

test("follows one sign-up from queued to verified, and later notices hide nothing", async () => {
  const world = await worldForTest();
  const headline = async () => (await pageOf(world)).headline;
  const sendNewLink = async () => repair(world, (await pageOf(world)).repairs[0]);
  await world.verify(ANN);
  expect(await headline()).toBe("Their confirmation email has not gone out yet.");
  world.clock.advance(2 * DAY);
  await world.reconcile();
  expect(await headline()).toBe("Their confirmation email was never sent, and its link has expired.");

  await sendNewLink();
  await world.drain();
  world.clock.advance(2 * DAY);
  await world.send(ANN);
  await settle(world);
  expect(await pageOf(world)).toMatchObject({
    headline: "Their link expired before they used it.",
    offered: ["resend", "reject"],
  });

  await sendNewLink();
  await settle(world);
  expect((await pageOf(world)).repairs[0].confirm).toMatch(
    /^SENDLEDGER_API_KEY already asked for a new link on 19 January/,
  );
  await world.post("/verifications/confirm", { token: world.tokenSentTo(ANN) });
  expect(await pageOf(world)).toMatchObject({
    tone: "good",
    headline: expect.stringMatching(/^They verified/),
    offered: [],
  });

  await world.post("/suppressions", { address: ANN, reason: "complaint" });
  expect(await pageOf(world, ANN, await signedInAs(world, "support"))).toMatchObject({ tone: "bad", offered: [] });
});

test("the reply gives the time at which it was sent, and promises nothing of mail that is held up", async () => {
  const world = await worldForTest();
  await world.send(ANN, { reference: "ORD-7", sendAt: iso(world.clock.now() + HOUR) });
  expect((await pageOf(world)).reply).toMatch(/due to go on 15 January at 13:00 UTC. You do not need to do anything/);
  await world.post("/streams/shipment/pause", {});
  expect(await pageOf(world)).toMatchObject({
    advice: expect.stringContaining("does not go until on-call resumes it"),
    reply: expect.not.stringContaining("do not need"),
  });
  world.clock.advance(3 * HOUR);
  await world.post("/streams/shipment/resume", {});
  await settle(world);
  expect((await pageOf(world)).reply).toMatch(/^We sent your email about ORD-7 on 15 January at 15:00 UTC/);
});

test.each([
  ["451 4.7.1 Greylisted, try again later", /asked us to come back later/],
  [
    "553 5.7.1 <no-reply@example.com>: Sender address rejected: not owned by user",
    /refuses the address that it is sent from/,
  ],
])("says what waiting mail waits for after %s", async (reply, advice) => {
  const world = await worldForTest({ fakes: { main: { type: "smtp" } } });
  world.fake.respond(() => ({ kind: "raw", status: Number(reply.slice(0, 3)), body: reply.slice(4) }));
  await world.send(ANN);
  await world.dispatch();
  expect(await pageOf(world)).toMatchObject({ tone: "warn", advice: expect.stringMatching(advice) });
});

test("a sign-up that bounced and was replaced shows no code", async () => {
  const { delivery } = await shared.verify("invalid@example.org", { accountId: "moved" });
  await settle(shared);
  await shared.verify("right@example.org", { accountId: "moved" });
  const { explained } = await pageOf(shared, "invalid@example.org");
  expect(explained).toMatchObject({
    id: delivery.messageId,
    headline: expect.stringContaining("started another verification"),
  });
});

test("a provider that will not let go is named, and its mail is not retried behind support's back", async () => {
  const world = await worldForTest({ fakes: { main: { type: "postmark" } } });
  await world.post("/suppressions", { address: ANN, reason: "complaint" });
  world.fake.suppressions.add(ANN, "complaint");
  await world.send(ANN);
  await repair(world, (await pageOf(world)).repairs[0]);
  await world.drain();
  expect(world.fake.requests).toEqual([]);
  expect(await pageOf(world)).toMatchObject({ tone: "bad", advice: expect.stringContaining("main: Postmark refused") });
});
