import { describe, expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { runLifts } from "@/lib/operations/suppressions/run-lifts";
import { accept } from "@/lib/providers/fake/scenarios";
import { auditTrail, signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

const listed = async (world, query = "") => (await world.get(`/suppressions?limit=500&${query}`)).body.items;
const finishLifts = (world) => runLifts(world.ctx, world.limits(10 * MINUTE));

/** Mails these addresses, and has each mail bounce, so that both we and the provider suppress them. */
async function bounce(world, addresses) {
  const messages = [];
  for (const address of addresses) {
    world.fake.script(address, [accept("bounced")]);
    messages.push(await world.send(address));
  }
  await world.drain();
  world.clock.advance(MINUTE);
  await world.reconcile();
  return messages;
}

test("an entry stops mail on its stream, and adding it again changes nothing", async () => {
  const world = await worldForTest();
  const add = (fields) =>
    world.post("/suppressions", { address: " Ann@Example.com", reason: "unsubscribe", stream: "shipment", ...fields });
  const { status, body } = await add();
  expect([status, body]).toMatchObject([
    201,
    { addressMasked: "a***@example.com", stream: "shipment", source: "person" },
  ]);
  expect((await add()).body).toEqual(body);
  expect((await add({ stream: "shipmnet" })).body).toMatchObject({ status: 422, field: "stream" });
  expect(await world.send("ann@example.com")).toMatchObject({ state: "undeliverable", reason: "suppressed" });
  expect((await world.verify("ann@example.com")).delivery.state).toBe("pending_delivery");
  expect((await world.post(`/suppressions/${body.id}/reveal`)).body).toEqual({ address: "ann@example.com" });
  expect(await auditTrail(world)).toEqual([
    "SENDLEDGER_API_KEY: suppression.add",
    "SENDLEDGER_API_KEY: suppression.reveal",
  ]);
});

describe("a lift", () => {
  test("reaches the provider's own list, so that a retry arrives", async () => {
    const world = await worldForTest();
    const [message] = await bounce(world, ["ann@example.com"]);
    const [entry] = await listed(world, "address=ANN@example.com");
    expect(entry).toMatchObject({ reason: "invalid_recipient", messageId: message.id });
    expect(world.fake.suppressions.has("ann@example.com")).toBe(true);

    expect((await world.call("DELETE", `/suppressions/${entry.id}`)).status).toBe(204);
    expect((await world.call("DELETE", `/suppressions/${entry.id}`)).status).toBe(404);
    expect(await listed(world, "state=lifted")).toMatchObject([
      { providerLifts: [{ provider: "main", lifted: true }] },
    ]);
    await world.post(`/messages/${message.id}/retry`);
    await world.drain();
    expect(world.fake.mailbox.map(({ to }) => to)).toEqual(["ann@example.com"]);
  });

  test("that the provider cannot take says why, and is finished later", async () => {
    const world = await worldForTest();
    await bounce(world, ["ann@example.com"]);
    const [{ id }] = await listed(world);
    world.fake.respondToReads(() => ({ status: 503, body: "down" }));
    await world.call("DELETE", `/suppressions/${id}`);
    expect((await world.get(`/suppressions/${id}`)).body).toMatchObject({
      liftingAtProviders: true,
      providerLifts: [{ lifted: false, why: expect.stringContaining("503") }],
    });

    world.fake.respondToReads(null);
    world.clock.advance(MINUTE);
    await finishLifts(world);
    expect((await world.get(`/suppressions/${id}`)).body).toMatchObject({
      liftingAtProviders: false,
      providerLifts: [{ lifted: true }],
    });
    expect(world.fake.suppressions.has("ann@example.com")).toBe(false);
  });

  test("of a complaint needs an admin, and lifting another entry does not undo it at the provider", async () => {
    const world = await worldForTest();
    const [oncall, admin] = [await signedInAs(world, "oncall"), await signedInAs(world, "admin")];
    await bounce(world, ["ann@example.com"]);
    const [bounced] = await listed(world);
    const { body: complaint } = await world.post("/suppressions", {
      address: "ann@example.com",
      reason: "complaint",
      stream: "shipment",
    });
    expect((await oncall.call("DELETE", `/suppressions/${complaint.id}`)).status).toBe(403);
    expect((await oncall.call("POST", "/bulk-lifts", { filter: { ids: [complaint.id] } })).body).toMatchObject({
      lifted: 0,
      complaintsKept: 1,
    });
    await oncall.call("DELETE", `/suppressions/${bounced.id}`);
    expect(world.fake.suppressions.has("ann@example.com")).toBe(true);
    expect((await admin.call("DELETE", `/suppressions/${complaint.id}`)).status).toBe(204);
    expect(world.fake.suppressions.has("ann@example.com")).toBe(false);
  });
});

describe("a bulk lift", () => {
  test("undoes 200 wrong suppressions, and retries their mail only after the provider has let go", async () => {
    const world = await worldForTest();
    const { call } = await signedInAs(world, "oncall");
    const wrong = Array.from({ length: 200 }, (_, index) => `person${index}@partner.example`);
    await bounce(world, [...wrong, "gone@example.com"]);
    await world.send(wrong[0]);
    const order = { filter: { domain: "Partner.example" }, retry: true };
    expect((await call("POST", "/bulk-lifts", { ...order, dryRun: true })).body).toMatchObject({
      id: null,
      lifted: 200,
      blockedMessages: 201,
    });
    expect(await listed(world)).toHaveLength(201);

    world.fake.respondToReads(() => ({ status: 503, body: "down" }));
    const { id } = (await call("POST", "/bulk-lifts", order)).body;
    await runLifts(world.ctx, world.limits(1000));
    await world.runBulk();
    expect(await world.states()).toEqual({ undeliverable: 202 });
    expect((await world.get(`/bulk-lifts/${id}`)).body).toMatchObject({ state: "running", liftedAtProviders: 0 });

    world.fake.respondToReads(null);
    world.clock.advance(MINUTE);
    const restarted = await world.openProcess();
    await Promise.all([finishLifts(world), runLifts(restarted.ctx, world.limits(10 * MINUTE))]);
    await world.runBulk();
    await world.drain();
    expect(world.fake.mailbox.map(({ to }) => to).sort()).toEqual([...wrong, wrong[0]].sort());
    expect((await world.get(`/bulk-lifts/${id}`)).body).toMatchObject({
      state: "done",
      liftedAtProviders: 200,
      keptByProviders: 0,
    });
    expect(await listed(world)).toMatchObject([{ addressMasked: "g***@example.com" }]);
    expect(new Set(await auditTrail(world, "bulk"))).toEqual(new Set(["The oncall: bulk.retry"]));
  });

  test("takes only what its time and diagnostic match, and refuses to take everything", async () => {
    const world = await worldForTest();
    const add = (address, note) => world.post("/suppressions", { address, note });
    await add("early@example.com", "100% full");
    world.clock.advance(MINUTE);
    const since = new Date(world.clock.now()).toISOString();
    await add("late@example.com", "100% FULL");
    await add("other@example.com", "100 times full");
    for (const filter of [{}, { domain: "" }, { diagnostic: " " }, { domian: "example.com" }])
      expect((await world.post("/bulk-lifts", { filter })).status).toBe(422);
    await world.post("/bulk-lifts", { filter: { since, diagnostic: "100% full" } });
    expect(await listed(world, "state=lifted")).toMatchObject([{ addressMasked: "l***@example.com" }]);
  });
});

test("a provider's own list is previewed and copied", async () => {
  const world = await worldForTest();
  await bounce(world, ["ann@example.com", "bob@example.com"]);
  await world.rows("truncate suppressions");
  const read = async (query = "") => (await world.post(`/providers/main/suppressions/import${query}`)).body;
  expect([await read("?dryRun"), await read(), await read()]).toMatchObject([
    { added: 2 },
    { added: 2 },
    { added: 0, skipped: 2 },
  ]);
  expect(await listed(world, "source=provider")).toHaveLength(2);
  world.fake.respondToReads(() => ({ status: 503, body: "down" }));
  expect((await read()).code).toBe("upstream_failed");
});

test("a complaint outranks an entry that already stands, so support cannot lift it as a lesser one", async () => {
  const world = await worldForTest();
  const support = await signedInAs(world, "support");
  for (const address of ["ann@example.com", "bob@example.com"]) await world.post("/suppressions", { address });
  await world.post("/suppressions", { address: "ann@example.com", reason: "complaint" });
  const file = "bob@example.com,spam\ncy@example.com,unsubscribe\ncy@example.com,spam\nann@example.com,bounce";
  const upload = async (query = "") => (await world.post(`/suppressions/import${query}`, file)).body;
  const preview = await upload("?dryRun");
  expect(await upload()).toEqual({ ...preview, id: expect.any(String) });
  expect(await upload()).toMatchObject({ added: 0 });

  const entries = await listed(world);
  expect(entries.map(({ reason }) => reason)).toEqual(Array(3).fill("complaint"));
  for (const { id } of entries) expect((await support.call("DELETE", `/suppressions/${id}`)).status).toBe(403);
  expect(await auditTrail(world, "suppression.add")).toHaveLength(3);
});
