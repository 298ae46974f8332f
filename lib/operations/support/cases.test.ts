import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { resendVerification } from "@/lib/intake/verifications/resend";
import { signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { getPerson } from "./person";

const ANN = "ann@example.com";
const RESET = { stream: "sign-in", template: "password-reset", data: { link: "https://app.example.com/r?t=secret" } };

const pageOf = async (world, query = "", address = ANN) =>
  (await world.get(`/people/${world.ctx.vault.hash("address", address)}?${query}`)).body;
const topOf = async (world, query?, address?) => (await pageOf(world, query, address)).cases[0];
const offered = ({ repairs }) => repairs.filter(({ allowed }) => allowed).map(({ action }) => action);
const press = (caller, { repairs }, action) => {
  const { method, path, body } = repairs.find((one) => one.action === action).request;
  return caller.call(method, path, body);
};

async function settle(world, ms = 2 * MINUTE) {
  await world.drain();
  world.clock.advance(ms);
  await world.reconcile();
}

async function guess(world, { id }, times) {
  for (let count = 0; count < times; count++) await world.post(`/verifications/${id}/confirm`, { code: "wrong" });
}

test("a reset that expired unsent is the case, on every list, until they ask again", async () => {
  const world = await worldForTest();
  await world.verify(ANN, { accountId: "ann" });
  await settle(world);
  await world.post("/verifications/confirm", { token: world.tokenSentTo(ANN) });
  await world.post("/streams/sign-in/pause");
  const reset = await world.send(ANN, { ...RESET, accountId: "ann" });
  world.clock.advance(2 * HOUR);
  await world.reconcile();
  await world.post("/streams/sign-in/resume");
  const lists = async () => [
    (await world.get("/stuck-messages")).body.items.map(({ id }) => id),
    (await world.get("/troubles")).body.items.filter(({ kind }) => kind === "sign_ins_missed").length,
  ];

  expect(await pageOf(world)).toMatchObject({
    tone: "bad",
    reply: "Your password reset email was not sent, and has expired since. Please ask for a new one.",
    cases: [
      { id: reset.id, kind: "sign_in", open: true, accountId: "ann", repairs: [] },
      { kind: "verification", open: false },
    ],
  });
  expect(await lists()).toEqual([[reset.id], 1]);

  await world.send(ANN, { ...RESET, accountId: "another" });
  await settle(world);
  expect(await lists()).toEqual([[reset.id], 1]);
  await world.send(ANN, { ...RESET, accountId: "ann" });
  await settle(world);
  expect(await lists()).toEqual([[], 0]);
  expect(await pageOf(world)).toMatchObject({ tone: "good", reply: expect.stringMatching(/^We sent your password/) });
});

test("a locked code is named and never mailed again, and a locked mailbox needs a link", async () => {
  const world = await worldForTest();
  const signUp = await world.verify(ANN, { method: "code" });
  await settle(world);
  const drawnBefore = await topOf(world);
  await guess(world, signUp, 5);
  expect((await press(world, drawnBefore, "retry")).body.detail).toContain("locked this code");

  for (let code = 0; code < 3; code++) {
    const locked = await topOf(world);
    expect([locked.headline, offered(locked)]).toEqual([
      "Their code is locked, after 5 wrong tries.",
      ["resend", "reject"],
    ]);
    await press(world, locked, "resend");
    await settle(world);
    await guess(world, signUp, 5);
  }
  world.clock.advance(HOUR);
  const barred = await topOf(world, "timeZone=Asia/Tokyo");
  expect([barred.headline, offered(barred)]).toEqual([
    "No code works for this address until 16 January at 21:02 GMT+9, after 20 wrong tries in a day.",
    ["reject"],
  ]);
  expect(barred.reply).toContain("only with a link");
  world.clock.advance(DAY);
  expect(offered(await topOf(world))[0]).toBe("resend");
});

test("scheduled mail and an unsubscribe are facts, which hide no verification", async () => {
  const world = await worldForTest();
  const { id } = await world.verify(ANN);
  await settle(world);
  const later = await world.send(ANN, { sendAt: iso(world.clock.now() + 7 * DAY) });
  await world.post("/suppressions", { address: ANN, reason: "unsubscribe" });
  const stopped = await world.send(ANN);
  expect(await pageOf(world)).toMatchObject({
    problems: [],
    cases: [{ verificationId: id }],
    facts: [{ kind: "suppression", repairs: [{ action: "lift" }] }, { id: later.id }],
    reply: expect.stringMatching(/^We sent your confirmation email/),
  });
  expect((await pageOf(world, `message=${stopped.id}`)).reply).toContain("you unsubscribed");
});

test("of several accounts and apps at one address, the one that was searched for is served", async () => {
  const world = await worldForTest({ settings: { apps: { shop: {} } } });
  const { key } = (await world.post("/api-keys", { name: "Shop", scopes: ["send"], app: "shop" })).body;
  const first = await world.verify(ANN, { accountId: "first" });
  await world.post("/verifications", { accountId: "first", email: ANN }, { authorization: `Bearer ${key}` });
  await world.verify(ANN, { accountId: "second" });
  await settle(world);

  const [{ accounts }] = (await world.post("/search", { text: "first" })).body.people;
  expect(accounts).toMatchObject([{ app: "shop" }, { app: "default", accountId: "first" }]);
  expect(await topOf(world, `account=${accounts[0].id}`)).toMatchObject({ app: "shop", accountId: "first" });
  const { cases } = await pageOf(world, `account=${accounts[1].id}`);
  expect(cases.map(({ app, accountId }) => `${app} ${accountId}`)).toEqual([
    "default first",
    "default second",
    "shop first",
  ]);
  expect((await press(world, cases[0], "resend")).body.id).toBe(first.id);
  expect((await topOf(world, `message=${first.delivery.messageId}`)).verificationId).toBe(first.id);
});

test("a bounced sign-up keeps its cause and its place after its link expires, until it is corrected", async () => {
  const world = await worldForTest();
  const typo = "invalid@example.com";
  const { id } = await world.verify(typo, { accountId: "ann" });
  await settle(world);
  await settle(world, 2 * DAY);
  const stuck = async () => (await world.get("/stuck-verifications?stage=rejected")).body.items;
  expect(await stuck()).toMatchObject([{ id }]);
  expect((await pageOf(world, "", typo)).cases).toMatchObject([
    {
      headline: expect.stringMatching(/does not exist.*link has expired/),
      repairs: [{ label: "Lift the suppression" }, { action: "resend", allowed: false }, { action: "reject" }],
    },
  ]);

  const corrected = await world.verify(ANN, { accountId: "ann" });
  expect(await stuck()).toEqual([]);
  expect(await pageOf(world, "", typo)).toMatchObject({
    tone: "plain",
    problems: [],
    cases: [{ movedTo: { verificationId: corrected.id } }],
  });
});

test("a refusal that only on-call can mend is handed over, and a send asks first", async () => {
  const world = await worldForTest({ fakes: { main: { type: "smtp" } } });
  world.fake.respond(() => ({ kind: "raw", status: 550, body: "5.7.26 Refused by the domain's DMARC policy" }));
  await world.verify(ANN);
  for (const wait of [MINUTE, 2 * DAY]) {
    await world.dispatch();
    world.clock.advance(wait);
    await world.reconcile();
    const { forOnCall, repairs } = await topOf(world);
    expect(forOnCall).toMatch(/DMARC.*\/messages\//);
    expect(repairs[0].confirm).toMatch(/^Go on only if on-call has mended/);
  }
});

test("under the staging guard no resend is offered, and mail that went is never called unsent", async () => {
  const world = await worldForTest();
  const { id } = await world.verify(ANN);
  await settle(world);
  const { ctx } = await world.openProcess({ recipients: { allow: ["@team.example"] } });
  const read = async () => (await getPerson(ctx, ctx.vault.hash("address", ANN), { timeZone: "UTC" })).cases[0];
  expect(offered(await read())).toEqual(["reject"]);

  await resendVerification(ctx, id);
  expect(await read()).toMatchObject({
    headline: expect.stringMatching(/^Their newest confirmation email was not sent. This installation/),
    reply: expect.stringContaining("went on 15 January at 12:00 UTC still works"),
  });
  world.clock.advance(2 * DAY);
  expect((await read()).headline).toBe("Their link expired before they used it.");
});

test("a copy that an erasure stopped is not blamed on the provider", async () => {
  const world = await worldForTest({ fakes: { main: { type: "postmark" } } });
  await world.send("bo@example.com", { cc: [ANN] });
  await world.post("/erasures", { address: "bo@example.com" });
  const stopped = await topOf(world);
  expect([stopped.headline, offered(stopped)]).toEqual([expect.stringContaining("has been erased"), ["close"]]);
});

test.each([
  ["resend", "retry"],
  ["mark_sent", "resend"],
])("after a colleague's %s, a %s from a page drawn before does nothing", async (theirs, mine) => {
  const world = await worldForTest({ fakes: { main: { type: "mailgun" } } });
  if (theirs === "mark_sent") world.fake.script(ANN, [{ kind: "lose_reply", sent: true }]);
  await world.verify(ANN);
  await world.dispatch();
  world.clock.advance(2 * MINUTE);
  const seen = await topOf(world);
  expect((await press(await signedInAs(world, "support"), seen, theirs)).status).toBeLessThan(300);
  expect((await press(world, seen, mine)).body).toMatchObject({
    code: "wrong_state",
    detail: expect.stringMatching(/changed since you saw it.*The support/),
  });
});

test("nobody is told that an address is fine while its last mail bounced", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [{ kind: "invalid_recipient" }]);
  await world.verify(ANN);
  await settle(world);
  await world.post("/streams/verification/pause");
  const [{ action }] = (await topOf(world)).repairs;
  expect((await press(world, await topOf(world), action)).status).toBeLessThan(300);
  expect((await pageOf(world)).reply).toMatch(/It is held up on our side\.$/);
});
