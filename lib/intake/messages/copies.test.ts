import { expect, test } from "vitest";
import { DAY, MINUTE } from "@/lib/base/clock";
import { recordEvents } from "@/lib/engine/reconcile/record-events";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { eventOf } from "@/lib/providers/common/events";
import { runEveryPass } from "@/lib/runtime/passes";
import { farEndForTest } from "@/test/support/far-end";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";

const [ANN, BOB, CY, DI] = ["ann", "bob", "cyd", "dia"].map((name) => `${name}@example.com`);
const NO_SUCH_USER = "550 5.1.1 User unknown";

async function relayed(settings = {}) {
  const farEnd = await farEndForTest();
  const world = await worldForTest({
    fakes: { main: { type: "smtp" } },
    settings: { providers: { main: { url: farEnd.url } }, ...settings },
  });
  return {
    ...world,
    farEnd,
    mailed: () => farEnd.mails.map(({ mailed }) => mailed),
    receipt: (fields = {}) => world.send(`Ann Lee <${ANN}>`, { cc: [BOB, CY], bcc: DI, ...fields }),
    /** The recipient's state, then each copy's. */
    async results({ id }) {
      const message = await world.message(id);
      return [message, ...message.copies].map(({ state, reason }) => reason ?? state);
    },
    /** What support reads first about this address. */
    async finding(address) {
      const { body } = await world.get(`/people/${world.ctx.vault.hash("address", address)}`);
      return body.problems[0] ?? body.explained;
    },
    repair: ({ request: { method, path, body } }) => world.call(method, path, body),
    suppress: (address) => world.post("/suppressions", { address, reason: "manual" }),
    suppressed: async () =>
      (await world.get("/suppressions")).body.items.map(({ addressMasked }) => addressMasked[0]).sort(),
    async report({ id }, type, recipient, round = 1) {
      const fields = {
        type,
        label: type,
        failure: "invalid_recipient",
        tag: `${id}_${round}`,
        recipient,
        diagnostic: NO_SUCH_USER,
      };
      await recordEvents(world.ctx, world.ctx.providers.get("main"), [eventOf([id, type, recipient, round], fields)]);
      await world.reconcile();
    },
  };
}

test("one request carries every address once, with names and inline parts, and a blind copy shows to nobody", async () => {
  const world = await relayed();
  const attachments = [{ filename: "logo.png", content: btoa("png"), contentId: "logo" }];
  const fields = {
    cc: [`"Müller, Bob" <${BOB}>`, "ANN@example.com"],
    html: '<img src="cid:logo">',
    attachments,
    tags: { kind: "receipt: paid" },
  };
  const message = await world.receipt(fields);
  expect(message).toMatchObject({
    toMasked: "a***@example.com",
    tags: fields.tags,
    copies: [
      { kind: "cc", addressMasked: "b***@example.com", state: "pending_delivery" },
      { kind: "bcc", addressMasked: "d***@example.com" },
    ],
  });
  await world.send("plain@example.com");
  await world.dispatch();

  const mail = world.farEnd.mails.find(({ mailed }) => mailed.length > 1);
  expect(mail).toMatchObject({
    mailed: [ANN, BOB, DI],
    to: [{ name: "Ann Lee", address: ANN }],
    cc: [{ name: "Müller, Bob", address: BOB }],
    attachments: [{ contentId: "<logo>", disposition: "inline" }],
  });
  expect(mail.raw).not.toContain(DI);
  expect(await world.results(message)).toEqual(["accepted", "accepted", "accepted"]);
  const listed = async (query) => (await world.get(`/messages?${query}`)).body.items.map(({ id }) => id);
  expect(await listed("")).toHaveLength(2);
  for (const query of ["tag=kind:receipt: paid", `to=${DI}`]) expect(await listed(query)).toEqual([message.id]);
  expect(await listed("tag=kind:receipt")).toEqual([]);
});

test.each([
  [{ to: [] }, "to"],
  [{ to: `${ANN}, ${BOB}` }, "to"],
  [{ to: `${ANN}, Bob <${BOB}>` }, "to"],
  [{ cc: [BOB, "nobody"] }, "cc.1"],
  [{ bcc: Array.from({ length: 50 }, (_, n) => `p${n}@example.com`) }, "bcc"],
  [{ stream: "digest", cc: BOB }, "cc"],
  [{ tags: Object.fromEntries(Array.from({ length: 11 }, (_, n) => [`t${n}`, ""])) }, "tags"],
])("%j is refused, naming %s", async (fields, field) => {
  const world = await relayed({ streams: { digest: { unsubscribe: true } } });
  const body = { stream: "shipment", to: ANN, subject: "Paid", text: "Thanks.", ...fields };
  expect(await world.post("/messages", body, { "idempotency-key": "one" })).toMatchObject({
    status: 422,
    body: { field },
  });
});

test("a relay takes some, defers one and refuses others: each has its own result, and nobody is mailed twice", async () => {
  const receiver = await receiverForTest();
  const world = await relayed({
    webhooks: [{ url: receiver.url, secret: `whsec_${btoa("a secret for tests only")}` }],
  });
  world.farEnd.answers = {
    [ANN]: ["451 4.7.1 Greylisted"],
    [BOB]: [NO_SUCH_USER],
    [DI]: ["554 5.7.1 Rejected by policy"],
  };
  const message = await world.receipt();
  await world.dispatch();
  expect(await world.results(message)).toEqual(["pending_delivery", "invalid_recipient", "accepted", "refused"]);
  await world.drain();
  expect(await world.suppressed()).toEqual(["b"]);
  expect((await world.get("/messages?state=needs_review")).body.items).toMatchObject([
    { id: message.id, state: "accepted", copies: [{}, { statusClass: null }, { statusClass: "5xx" }] },
  ]);
  expect((await world.message(message.copies[2].id)).attempts).toMatchObject([{ outcome: "refused", status: 554 }]);

  expect((await world.post(`/messages/${message.id}/retry`)).status).toBe(200);
  await world.drain();
  expect(world.mailed()).toEqual([[CY], [ANN], [DI]]);
  expect(world.farEnd.mails.map(({ to, cc }) => to.length + cc.length)).toEqual([3, 3, 3]);
  expect(await world.results(message)).toEqual(["accepted", "invalid_recipient", "accepted", "accepted"]);
  await runEveryPass(world.ctx);
  expect(
    receiver
      .bodies()
      .map(({ type, data }) => [type, data.id])
      .sort(),
  ).toEqual([
    ["message.accepted", message.id],
    ["message.copy_failed", message.id],
  ]);
});

test("copies wait, fail and are retried together, and a lost reply leaves in doubt only those whom the relay took", async () => {
  const world = await relayed({ streams: { shipment: { retry: { attempts: 2 } } } });
  world.farEnd.afterData = ["451 4.3.0 Local error", "451 4.3.0 Local error", "drop"];
  const message = await world.receipt();
  await world.drain();
  expect(await world.results(message)).toEqual(Array(4).fill("attempts_exhausted"));
  world.farEnd.answers = { [CY]: ["451 4.7.1 Greylisted"] };
  await world.post(`/messages/${message.id}/retry`);
  await world.drain();
  expect(await world.results(message)).toEqual(["unconfirmed", "unconfirmed", "accepted", "unconfirmed"]);
  expect((await world.post(`/messages/${message.id}/retry`)).body.code).toBe("duplicate_risk");
  await world.report(message, "delivered", DI);
  expect(await world.results(message)).toEqual(["accepted", "accepted", "accepted", "delivered"]);
  expect(world.mailed()).toEqual([[ANN, BOB, DI], [CY]]);
});

test("a suppressed address is left out, before intake or after, and blind copies that are left go one by one", async () => {
  const world = await relayed();
  await world.suppress(ANN);
  const early = await world.receipt();
  expect(early).toMatchObject({ toMasked: "b***@example.com", copies: [{ kind: "to", reason: "suppressed" }, {}, {}] });
  await world.suppress(CY);
  await world.dispatch();
  const blind = await world.send(BOB, { bcc: [DI, "eve@example.com"] });
  await world.suppress(BOB);
  await world.dispatch();
  expect(world.mailed().sort()).toEqual([[BOB, DI], [DI], ["eve@example.com"]]);
  expect(await world.results(blind)).toEqual(["suppressed", "accepted", "accepted"]);
});

test("a bounce suppresses only the address that it names, and one that names none suppresses nobody", async () => {
  const world = await relayed();
  const [first, second] = [await world.receipt(), await world.receipt()];
  await world.dispatch();
  await world.report(first, "failed", "CYD@example.com");
  await world.report(first, "delivered", ANN);
  await world.report(second, "failed", undefined);
  await world.report(second, "complained", undefined);
  expect(await world.results(first)).toEqual(["delivered", "accepted", "invalid_recipient", "accepted"]);
  expect(await world.results(second)).toEqual(["refused", "accepted", "accepted", "accepted"]);
  expect(await world.suppressed()).toEqual(["c"]);
});

test("a repair on a person's page mails only them, and a copy's page says when it was sent", async () => {
  const world = await relayed();
  const entry = await world.suppress(BOB);
  const message = await world.receipt();
  await world.drain();
  await world.call("DELETE", `/suppressions/${entry.body.id}`);
  const copy = await world.finding(CY);
  expect(copy).toMatchObject({
    headline: expect.stringMatching(/^Their copy of the shipment email was sent/),
    reply: expect.stringMatching(/ on \d+ January at /),
    repairs: [{ label: "Send it again", confirm: null }],
  });

  for (const address of [ANN, CY]) {
    await world.repair((await world.finding(address)).repairs[0]);
    await world.drain();
  }
  expect(world.mailed()).toEqual([[ANN, CY, DI], [ANN], [CY]]);
  expect(await world.results(message)).toEqual(["accepted", "suppressed", "accepted", "accepted"]);
});

test("a person's page says who else counts as sent when one address is marked so", async () => {
  const world = await relayed();
  world.farEnd.afterData = ["drop"];
  const message = await world.receipt();
  await world.drain();
  world.clock.advance(DAY / 2);
  await world.reconcile();
  const repair = (await world.finding(DI)).repairs.find(({ action }) => action === "mark_sent");
  expect(repair.confirm).toContain("also applies to 3 other addresses");
  await world.repair(repair);
  expect(await world.results(message)).toEqual(Array(4).fill("accepted"));
});

test("closing a message stops all its addresses, and retention takes them together", async () => {
  const world = await relayed();
  world.farEnd.answers = { [BOB]: ["554 5.7.1 Rejected by policy"] };
  const [closed, open] = [await world.receipt(), await world.receipt()];
  await world.post(`/messages/${closed.id}/close`);
  await world.dispatch();
  expect(await world.results(closed)).toEqual(Array(4).fill("cancelled"));
  world.clock.advance(400 * DAY);
  await enforceRetention(world.ctx, world.limits());
  expect(await world.states()).toEqual({ accepted: 3, needs_review: 1 });
  expect(await world.rows("select id from contents")).toEqual([{ id: open.id }]);
});

/** A mail that has gone to all but CY, whom the relay defers, and one that is scheduled. */
async function halfSent() {
  const world = await relayed();
  world.farEnd.answers = { [CY]: ["451 4.7.1 Greylisted"] };
  const about = { accountId: "ann-1", reference: "order-1", tags: { plan: "gold" } };
  const sendAt = new Date(world.clock.now() + MINUTE).toISOString();
  const [sent, unsent] = [await world.receipt(about), await world.receipt({ ...about, sendAt })];
  await world.dispatch();
  const stored = async () =>
    JSON.stringify(
      (await world.rows("select envelope from messages union all select sealed from contents")).map(({ envelope }) =>
        world.ctx.vault.open(envelope),
      ),
    );
  return { ...world, sent, unsent, stored };
}

test.each([{ address: ANN }, { accountId: "ann-1" }])(
  "erasing the first recipient by %j takes all that the mail said of them, and the others keep their own results",
  async (whom) => {
    const world = await halfSent();
    const own = await world.send(BOB);
    await world.dispatch();
    for (const dryRun of [true, false])
      expect((await world.post("/erasures", { ...whom, dryRun })).body).toMatchObject({ messages: 2, stops: 4 });
    await world.report(world.sent, "delivered", DI);
    await world.drain();

    expect(await world.results(world.sent.copies[0])).toEqual(["accepted", "content_erased", "delivered"]);
    expect(await world.results(world.unsent.copies[0])).toEqual(Array(3).fill("content_erased"));
    expect(await world.stored()).not.toMatch(/ann@|ann-1|order-1|gold|key-1"/);
    for (const query of ["accountId=ann-1", "reference=order-1", "tag=plan:gold", "idempotencyKey=key-1"])
      expect((await world.get(`/messages?${query}`)).body.items).toEqual([]);
    expect((await world.post("/erasures", { accountId: "ann-1" })).body.messages).toBe(0);
    expect((await world.message(own.id)).state).toBe("accepted");
  },
);

test("erasing a copy takes that address out, and the others' mail still goes", async () => {
  const world = await halfSent();
  expect((await world.post("/erasures", { address: BOB })).body).toMatchObject({ messages: 2, stops: 0 });
  await world.report(world.sent, "failed", BOB);
  await world.drain();
  for (const message of [world.sent, world.unsent])
    expect(await world.results(message)).toEqual(Array(3).fill("accepted"));
  expect(world.mailed()).toEqual([[ANN, BOB, DI], [CY], [ANN, CY, DI]]);
  expect(
    world.farEnd.mails
      .slice(1)
      .map(({ raw }) => raw)
      .join() + (await world.stored()),
  ).not.toContain(BOB);
});

test("where a copy stood in for a suppressed first recipient, the account is still the first recipient's", async () => {
  const world = await relayed();
  await world.suppress(ANN);
  const own = await world.send(BOB);
  const [first, second] = [
    await world.receipt({ accountId: "ann-1" }),
    await world.send(ANN, { cc: [CY, DI], accountId: "ann-2" }),
  ];
  await world.post("/erasures", { address: CY });
  await world.dispatch();
  expect((await world.get("/messages?accountId=ann-2")).body.items).toMatchObject([
    { id: second.copies[0].id, reason: "suppressed", copies: [{ state: "accepted" }] },
  ]);
  await world.post("/erasures", { accountId: "ann-1" });
  expect([await world.results(first), await world.results(own)]).toEqual([["accepted", "accepted"], ["accepted"]]);
  expect((await world.message(first.id)).accountId).toBeNull();
});

async function inBulk(world, order) {
  const { id } = (await world.post("/bulk-actions", order)).body;
  await world.runBulk();
  return (await world.get(`/bulk-actions/${id}`)).body;
}

test("closing a copy, by its id or by its domain, leaves the customer's mail to go", async () => {
  const world = await relayed();
  const message = await world.receipt({ bcc: [DI, "archive@crm.example"] });
  await world.post(`/messages/${message.copies[2].id}/close`);
  expect(await inBulk(world, { action: "close", filter: { domain: "crm.example" } })).toMatchObject({
    matched: 1,
    done: 1,
  });
  await world.dispatch();
  expect(await world.results(message)).toEqual(["accepted", "accepted", "accepted", "cancelled", "cancelled"]);
  expect(world.mailed()).toEqual([[ANN, BOB, CY]]);
});

test("a request in doubt is repeated whole with no consent, and one of its addresses only with consent and a new key", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "resend" } },
    settings: { streams: { shipment: { retry: { attempts: 1 } } } },
  });
  world.fake.script(ANN, Array(2).fill({ kind: "lose_reply", sent: true, then: "nothing" }));
  const [whole, split] = [await world.send(ANN, { cc: [BOB, CY] }), await world.send(ANN, { cc: [BOB, CY] })];
  await world.dispatch();
  const retry = async (id, body = {}) => (await world.post(`/messages/${id}/retry`, body)).body;
  expect((await retry(whole.id)).state).toBe("pending_delivery");
  expect((await retry(split.copies[0].id)).code).toBe("duplicate_risk");
  expect((await retry(split.id, { withoutCopies: true })).code).toBe("duplicate_risk");
  await retry(split.copies[0].id, { acceptDuplicateRisk: true });
  await world.drain();

  const repeats = world.fake.requests.slice(2).sort((a, b) => b.addresses.length - a.addresses.length);
  expect(repeats).toMatchObject([
    { key: "key-1", addresses: [ANN, BOB, CY], replayed: true },
    { key: `sl:${split.copies[0].id}:2`, addresses: [BOB], replayed: false },
  ]);
  expect(await world.message(split.id)).toMatchObject({
    inDoubt: true,
    possibleDuplicate: false,
    copies: [{ state: "accepted" }, { inDoubt: true }],
  });
});

test.each([
  ["closed", (world, { copies }) => world.post(`/messages/${copies[0].id}/close`)],
  ["suppressed", (world) => world.post("/suppressions", { address: BOB })],
  ["erased", async (world) => expect((await world.post("/erasures", { address: BOB })).body.stops).toBe(2)],
])("when one address of a request in doubt is %s, the others wait for evidence", async (_, takeOut) => {
  const world = await worldForTest({ fakes: { main: { type: "resend" } } });
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true }]);
  const message = await world.send(ANN, { cc: [BOB, CY] });
  await world.dispatch();
  await takeOut(world, message);
  await world.drain();
  expect([world.fake.requests.length, (await world.states()).unconfirmed]).toEqual([1, 2]);
  await world.reconcile();
  expect(Object.keys(await world.states())).toEqual(["accepted"]);
});

test("an action on a message whose copy failed takes that copy, and filters find it by what the app said", async () => {
  const world = await relayed();
  world.farEnd.answers = { [BOB]: ["554 5.7.1 Rejected by policy", "554 5.7.1 Rejected by policy"] };
  const message = await world.receipt({ reference: "order-1" });
  await world.dispatch();
  const query = "reference=order-1&state=needs_review";
  expect((await world.get(`/messages?${query}`)).body.items).toMatchObject([{ id: message.id }]);
  expect((await world.get(`/messages?${query}&perAddress=true`)).body.items).toMatchObject([
    { id: message.copies[0].id, reason: "refused" },
  ]);
  expect((await world.get(`/message-counts?${query}`)).body.total).toBe(1);

  const filter = { reference: "order-1", state: "needs_review" };
  expect(await inBulk(world, { action: "retry", filter, acceptDuplicateRisk: true })).toMatchObject({ done: 1 });
  await world.drain();
  await inBulk(world, { action: "suppress", filter: { ids: [message.id] } });
  expect([await world.suppressed(), world.mailed()]).toEqual([["b"], [[ANN, CY, DI]]]);
  expect(await world.results(message)).toEqual(["accepted", "dismissed", "accepted", "accepted"]);
});
