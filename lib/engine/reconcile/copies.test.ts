import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";
import { poll } from "./poll";

const [ANN, BOB, CY] = ["ann", "Bob", "cyd"].map((name) => `${name}@example.com`);
const SILENTLY = { kind: "accept", then: "nothing" };

async function worldOf(type) {
  const world = await worldForTest({ fakes: { main: { type } } });
  return {
    ...world,
    async receipt(fields = {}) {
      const message = await world.send(ANN, { cc: type === "infrai" ? BOB : `Bob <${BOB}>`, bcc: CY, ...fields });
      await world.dispatch();
      return message;
    },
    async pollFor(turns) {
      for (let turn = 0; turn < turns; turn++, world.clock.advance(MINUTE)) {
        await poll(world.ctx, world.limits(MINUTE));
        await world.reconcile();
      }
    },
    push(event, edit?) {
      const { headers, body } = world.fake.webhook(event, edit);
      return world.post("/api/hooks/main", new Uint8Array(body), { authorization: "", ...Object.fromEntries(headers) });
    },
    async results({ id }) {
      const message = await world.message(id);
      return [message, ...message.copies].map(({ state, reason }) => reason ?? state);
    },
    suppressed: async () =>
      (await world.rows("select address from suppressions")).map(({ address }) => world.ctx.vault.open(address)),
  };
}

test.each(["infrai", "ses", "sendgrid", "mailgun", "postmark"])(
  "%s is polled until each copy has its own result",
  async (type) => {
    const world = await worldOf(type);
    world.fake.script(BOB, [{ kind: "accept", then: "bounced", eventDelayMs: 2 * MINUTE }]);
    world.fake.script(CY, [{ kind: "accept", then: "delivered", eventDelayMs: 2 * MINUTE }]);
    const message = await world.receipt();
    await world.pollFor(1);
    expect(await world.results(message)).toEqual(["delivered", "accepted", "accepted"]);
    await world.pollFor(4);
    expect(await world.results(message)).toEqual(["delivered", "invalid_recipient", "delivered"]);
    expect(await world.suppressed()).toEqual([BOB.toLowerCase()]);
  },
);

test("SendGrid's log is read for every one of many addresses", async () => {
  const world = await worldOf("sendgrid");
  await world.receipt({ bcc: Array.from({ length: 15 }, (_, n) => `p${n}@example.com`) });
  await world.pollFor(6);
  expect(await world.states()).toEqual({ delivered: 17 });
});

test.each(["ses", "sendgrid", "mailgun", "postmark", "resend"])("%s's webhooks tell copies apart", async (type) => {
  const world = await worldOf(type);
  world.fake.script(BOB, [{ kind: "invalid_recipient" }]);
  const message = await world.receipt();
  for (const event of world.fake.events().filter(({ kind }) => kind !== "accepted")) await world.push(event);
  expect(await world.results(message)).toEqual(["delivered", "invalid_recipient", "delivered"]);
  expect(await world.suppressed()).toEqual([BOB.toLowerCase()]);
});

test("Resend's last event is nobody's: it delivers and suppresses no one, and yields to the webhook", async () => {
  const world = await worldOf("resend");
  const message = await world.receipt();
  await world.pollFor(1);
  expect(await world.results(message)).toEqual(["accepted", "accepted", "accepted"]);
  const bounce = world.fake.publish(CY, { kind: "bounced" });
  await world.pollFor(2);
  expect([await world.results(message), await world.suppressed()]).toEqual([["refused", "accepted", "accepted"], []]);
  await world.push(world.fake.events().find(({ kind }) => kind === "delivered"));
  await world.push(bounce);
  expect(await world.results(message)).toEqual(["delivered", "accepted", "invalid_recipient"]);
});

test("a state in Infrai's list of mail is not held against the `to` of a mail with copies", async () => {
  const world = await worldOf("infrai");
  world.fake.respond(() => SILENTLY);
  await world.send("alone@example.com");
  await world.receipt();
  const items = world.fake.requests.map(({ id, to }) => ({ message_id: id, to, state: "complained" }));
  world.fake.respondToReads(({ path }) =>
    path.startsWith("/v1/email/list") ? { status: 200, body: { ok: true, data: { items } } } : undefined,
  );
  await world.pollFor(1);
  expect(await world.suppressed()).toEqual(["alone@example.com"]);
});

test("SES's complaint that lists several suppresses nobody, and its rejection fails every address", async () => {
  const world = await worldOf("ses");
  const message = await world.receipt();
  const complainedRecipients = [ANN, BOB].map((emailAddress) => ({ emailAddress }));
  await world.push(world.fake.publish(ANN, { kind: "complained" }), (one) => ({
    ...one,
    complaint: { complainedRecipients },
  }));
  expect(await world.suppressed()).toEqual([]);
  await world.push(world.fake.publish(ANN, { kind: "novel" }), ({ mail }) => ({
    eventType: "Reject",
    mail: { ...mail, destination: [ANN, `Bob <${BOB}>`, CY] },
  }));
  expect(await world.results(message)).toEqual(Array(3).fill("invalid_request"));
});

test.each([
  [[ANN], ["provider_suppressed", "delivered", "delivered"]],
  [
    [BOB, CY],
    ["delivered", "provider_suppressed", "provider_suppressed"],
  ],
  [[ANN, BOB, CY], Array(3).fill("provider_suppressed")],
])("Postmark leaves out the inactive %j and mails the rest once", async (inactive, results) => {
  const world = await worldOf("postmark");
  for (const address of inactive) world.fake.suppressions.add(address, "manual");
  const message = await world.receipt();
  await world.drain();
  await world.pollFor(1);
  expect(await world.results(message)).toEqual(results);
  expect([world.fake.requests.length, world.fake.mailbox.length]).toEqual([1, 3 - inactive.length]);
});

test("a lost reply is searched for once, under its lead, and settles every copy", async () => {
  const world = await worldOf("postmark");
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true, eventDelayMs: MINUTE }]);
  world.fake.respond(() => SILENTLY);
  const message = await world.receipt();
  await world.pollFor(1);
  expect(world.fake.reads.filter(({ path }) => path.includes("metadata_"))).toHaveLength(1);
  await world.pollFor(2);
  expect(await world.results(message)).toEqual(["delivered", "accepted", "accepted"]);
});

test("the sandbox's inbox has an entry for each address, and shows a blind copy only to its own", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "sandbox" } },
    settings: { providers: { main: { baseUrl: undefined } } },
  });
  await world.send(ANN, { cc: `Bob <${BOB}>`, bcc: CY });
  await world.dispatch();
  const { items } = (await world.get("/sandbox/inbox")).body;
  const mails = await Promise.all(items.map(async ({ id }) => (await world.get(`/sandbox/inbox/${id}`)).body));
  const shown = { To: ANN, Cc: `Bob <${BOB}>` };
  expect(mails.map(({ to, headers }) => [to, headers])).toEqual([
    [CY, { ...shown, Bcc: CY }],
    [BOB, shown],
    [ANN, shown],
  ]);
  await world.post("/erasures", { address: BOB });
  expect((await world.get("/sandbox/inbox")).body.items).toEqual([]);
});
