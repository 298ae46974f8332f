import { expect, test } from "vitest";
import { DAY, MINUTE } from "@/lib/base/clock";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { readInbox } from "@/lib/trials/sandbox-inbox";
import { worldForTest } from "@/test/support/world";

const ANN = "ann.erased@example.com";

/** The tables that hold the text, as it is or sealed. */
async function tablesHolding(world, text) {
  const holding = [];
  for (const { tablename } of await world.rows("select tablename from pg_tables where schemaname = 'public'")) {
    const opened = (await world.rows(`select * from "${tablename}"`)).flatMap(Object.values).map((value) => {
      const isSealed = value instanceof Uint8Array && tablename !== "data_keys";
      return isSealed ? world.ctx.vault.open(Buffer.from(value)) : value;
    });
    if (JSON.stringify(opened).toLowerCase().includes(text)) holding.push(tablename);
  }
  return holding;
}

/** Tells the ledger by every way that this provider has. */
async function report(world, events) {
  for (const event of events) {
    if (!world.ctx.providers.get("main").readWebhook) break;
    const { headers, body } = world.fake.webhook(event);
    expect((await world.post("/api/hooks/main", body, Object.fromEntries(new Headers(headers)))).status).toBe(200);
  }
  for (let pass = 0; pass < 2; pass++) {
    world.clock.advance(2 * MINUTE);
    await world.reconcile();
  }
}

test.each(["infrai", "ses", "sendgrid", "mailgun", "postmark", "resend"])(
  "after an erasure and late events from %s, no row opens to the address, and it is still not mailed",
  async (type) => {
    const webhooks = [
      { url: "http://127.0.0.1:9/hook", secret: `whsec_${"a".repeat(32)}`, events: ["*", "suppression.*"] },
    ];
    const world = await worldForTest({ fakes: { main: { type, echo: true } }, settings: { webhooks } });
    const { id } = await world.send(ANN, { accountId: ANN, reference: ANN }, `order:${ANN}`);
    await world.verify(ANN);
    await world.send("bob@example.com");
    await world.drain();
    await report(world, []);
    const entry = (await world.post("/suppressions", { address: ANN, note: `Asked by ${ANN}` })).body;
    await world.call("DELETE", `/suppressions/${entry.id}`);
    await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true }, { "idempotency-key": "again" });
    await world.drain();
    await world.post("/bulk-actions", { action: "close", filter: { to: ANN } });
    expect(await tablesHolding(world, ANN)).toEqual(
      expect.arrayContaining(["messages", "suppressions", "webhooks", "answers"]),
    );

    const preview = (await world.post("/erasures", { address: ANN, dryRun: true })).body;
    expect((await world.get(`/messages/${id}`)).status).toBe(200);
    expect([preview, (await world.post("/erasures", { address: ANN })).body]).toEqual(
      Array(2).fill({ messages: 2, verifications: 1, suppressions: 0, stops: 0 }),
    );
    world.clock.advance(MINUTE);
    const late = ["complained", "bounced"].map((kind) => world.fake.publish(ANN, { kind }));
    await report(world, [
      ...world.fake.events().filter(({ recipient, kind }) => recipient === ANN && kind === "delivered"),
      ...late,
    ]);
    await world.post("/suppressions/import", ANN);

    expect(await tablesHolding(world, "ann.erased")).toEqual([]);
    const { items } = (await world.get(`/suppressions?address=${ANN}&source=event`)).body;
    expect(new Set(items.map(({ reason, addressMasked }) => `${reason} ${addressMasked}`))).toEqual(
      new Set(["complaint (erased)", "invalid_recipient (erased)"]),
    );
    world.clock.advance(8 * DAY);
    await enforceRetention(world.ctx, world.limits());
    const hash = world.ctx.vault.hash("address", ANN);
    expect(await world.rows(`select from events where address_hash = '${hash}'`)).toEqual([]);
    expect((await world.send(ANN)).reason).toBe("suppressed");
  },
);

test("new mail to an erased address goes, and its own bounce is kept whole", async () => {
  const world = await worldForTest({ fakes: { main: { type: "mailgun" } } });
  await world.send(ANN);
  await world.post("/erasures", { address: ANN });
  world.fake.script(ANN, [{ kind: "invalid_recipient" }]);
  await world.send(ANN);
  await world.drain();
  await report(world, []);
  expect((await world.get("/suppressions")).body.items).toMatchObject([
    { addressMasked: "a***@example.com", diagnostic: expect.stringContaining("5.1.1") },
  ]);
});

test("an account's erasure takes its own mail with no account, and nothing of anyone else's", async () => {
  const world = await worldForTest({ fakes: { main: { type: "sandbox" } } });
  const [own, shared, tried] = ["own@example.com", "shared@example.com", "tried@example.com"];
  for (const to of [own, shared]) await world.send(to, { accountId: "gone" });
  await world.verify(tried, { accountId: "gone" });
  for (const to of [own, shared]) await world.send(to);
  const others = [await world.send(shared, { accountId: "other" }), await world.send(tried)];
  await world.drain();
  const waiting = await world.send(shared);
  const personOf = (address) => `/people/${world.ctx.vault.hash("address", address)}`;
  for (const address of [own, shared, tried]) {
    await world.post(`${personOf(address)}/notes`, { note: "Rang us." });
    await world.post("/suppressions", { address, stream: "verification" });
  }

  expect((await world.post("/erasures", { accountId: "gone" })).body).toEqual({
    messages: 5,
    verifications: 1,
    suppressions: 1,
    stops: 0,
  });
  const idsOf = (rows) => rows.map(({ id }) => id).sort();
  expect(idsOf((await world.get("/messages")).body.items)).toEqual(idsOf([...others, waiting]));
  expect(await tablesHolding(world, own)).toEqual([]);
  for (const address of [shared, tried])
    expect((await world.get(personOf(address))).body.actions.map(({ note }) => note)).toContain("Rang us.");
  expect((await world.get("/audit?action=person.note")).body.items.filter(({ note }) => note)).toHaveLength(2);
  expect((await world.get("/suppressions")).body.items.map(({ addressMasked }) => addressMasked[0])).toEqual([
    "t",
    "s",
    "(",
  ]);
  expect((await readInbox(world.ctx, world.fake, { limit: 100 })).items.map(({ to }) => to).sort()).toEqual([
    shared,
    tried,
  ]);
});
