import { expect, test } from "vitest";
import { DAY, MINUTE } from "@/lib/base/clock";
import { recordEvents } from "@/lib/engine/reconcile/record-events";
import { enforceRetention } from "@/lib/ledger/retention";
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
  expect(await world.rows("select from deliveries where lane = 'shipment'"), "what 0.1.0 would claim").toEqual([]);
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
  await world.post(`/messages/${message.copies[0].id}/retry`);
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

test("a person's page asks before a repair that takes others along", async () => {
  const world = await relayed();
  await world.post(`/messages/${(await world.receipt()).id}/close`, {});
  for (const address of [ANN, DI])
    expect((await world.finding(address)).repairs).toMatchObject([
      { action: "reopen", confirm: expect.stringContaining("also applies to 3 other addresses") },
    ]);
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

test.each([
  ["its recipient", ANN, "b", ["accepted", "content_erased", "accepted"]],
  ["a copy", BOB, "a", ["accepted", "content_erased", "accepted"]],
])(
  "erasing %s removes their part and the content, and the others' results stay",
  async (_, address, recipient, results) => {
    const world = await relayed();
    world.farEnd.answers = { [CY]: ["451 4.7.1 Greylisted"] };
    const [sent, unsent] = [
      await world.receipt(),
      await world.receipt({ sendAt: new Date(world.clock.now() + MINUTE).toISOString() }),
    ];
    await world.dispatch();
    expect((await world.post("/erasures", { address })).body.messages).toBe(2);
    await world.report(sent, "failed", address);
    await world.drain();

    expect((await world.message(sent.id)).toMasked[0]).toBe(recipient);
    expect(await world.results(sent)).toEqual(results);
    expect(await world.results(unsent)).toEqual(Array(3).fill("content_erased"));
    expect(await world.rows("select from contents")).toEqual([]);
    const envelopes = await world.rows("select envelope from messages");
    expect(envelopes.map(({ envelope }) => world.ctx.vault.open(envelope).to)).not.toContain(address);
    expect(world.mailed()).toHaveLength(1);
  },
);
