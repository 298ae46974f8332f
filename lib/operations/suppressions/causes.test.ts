import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { iso, MINUTE } from "@/lib/base/clock";
import { addressInput } from "@/lib/base/parse";
import { sendWebhooks } from "@/lib/engine/webhooks/send";
import { signedInAs } from "@/test/support/people";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { runLifts } from "./run-lifts";
import { unsubscribe } from "./subscription";

const upload = async (world, file, query = "") => (await world.post(`/suppressions/import${query}`, file)).body;
const undo = async (world, { id }, body = {}) => (await world.post(`/suppression-imports/${id}/undo`, body)).body;
const leave = (world, address) => unsubscribe(world.ctx, { address: addressInput.parse(address), stream: "shipment" });
const arrived = (world) => world.fake.mailbox.map(({ to }) => to.split("@")[0]).sort();

/** What stands, as "initial: reason/source reason/source". */
async function standing(world, query = "") {
  const { items } = (await world.get(`/suppressions?${query}`)).body;
  const causesOf = ({ causes }) => causes.map(({ reason, source }) => `${reason}/${source}`).join(" ");
  return items.map((entry) => `${entry.addressMasked[0]}: ${causesOf(entry)}`).sort();
}

async function finish(world) {
  await runLifts(world.ctx, world.limits(10 * MINUTE));
  await world.runBulk();
  await world.drain();
}

describe.each([false, true])("embedded: %s", (embedded) => {
  test("an undo takes back its import alone, and sends only what nothing else blocks", async () => {
    const world = await worldForTest({ embedded });
    const everyone = ["ann", "bob", "cy", "di", "eve"].map((name) => `${name}@example.com`);
    await world.post("/suppressions", { address: everyone[0], reason: "complaint", stream: "shipment" });
    const wrong = await upload(world, everyone.join("\n"), "?stream=shipment");
    expect(wrong).toMatchObject({ added: 4, causesAdded: 1 });
    await leave(world, everyone[1]);
    const right = await upload(world, everyone[2], "?stream=shipment");
    const again = await upload(world, everyone.join("\r\n").toUpperCase(), "?stream=shipment");
    expect([right, again]).toMatchObject([
      { added: 0, causesAdded: 1 },
      { added: 0, causesAdded: 0 },
    ]);
    for (const address of everyone) await world.send(address);

    expect(await undo(world, again)).toMatchObject({ id: null, lifted: 0 });
    const preview = await undo(world, wrong, { dryRun: true });
    expect(preview).toMatchObject({ lifted: 2, keptForOtherCauses: 3, blockedMessages: 2 });
    expect(await undo(world, wrong, { retry: true })).toEqual({ ...preview, id: expect.any(String), selection: null });
    await finish(world);
    expect(await standing(world)).toEqual(["a: complaint/person", "b: unsubscribe/recipient", "c: manual/import"]);
    expect(arrived(world)).toEqual(["di", "eve"]);
    expect((await world.get("/suppression-imports")).body.items.map(({ state }) => state)).toEqual([
      "undone",
      "done",
      "undone",
    ]);
  });
});

test("an undo does not send again what a provider had refused before the import", async () => {
  const world = await worldForTest({ fakes: { main: { type: "postmark" } } });
  world.fake.suppressions.add("ann@example.com", "manual");
  const refused = await world.send("ann@example.com");
  await world.drain();
  const before = await world.message(refused.id);
  expect(before.reason).toBe("provider_suppressed");
  world.clock.advance(MINUTE);
  const wrong = await upload(world, "ann@example.com");
  await world.send("ann@example.com");
  expect(await undo(world, wrong, { retry: true })).toMatchObject({ blockedMessages: 1 });
  await finish(world);
  expect((await world.message(refused.id)).attemptCount).toBe(before.attemptCount);
  expect(world.fake.requests).toHaveLength(2);
});

test.each([
  ["a file", 3, "/suppressions/import"],
  ["a large file", 300, "/suppressions/import"],
  ["a provider's list", 3, "/providers/main/suppressions/import"],
])("the undo of %s changes no provider's list", async (_, count, path) => {
  const world = await worldForTest();
  const people = Array.from({ length: count }, (_, index) => `person${index}@example.com`);
  const listed = people.slice(0, 3);
  for (const [index, reason] of ["invalid_recipient", "unsubscribe", "complaint"].entries())
    world.fake.suppressions.add(people[index], reason);
  const wrong = (await world.post(path, people.join("\n"))).body;
  await world.send(people[1]);
  const { id } = await undo(world, wrong, { retry: true });
  await finish(world);
  expect(listed.filter((address) => world.fake.suppressions.has(address))).toEqual(listed);
  expect(arrived(world)).toEqual([]);
  const progress = (await world.get(`/bulk-lifts/${id}`)).body;
  expect(progress).toMatchObject({ state: "done", lifted: count, liftedAtProviders: 0, retries: { done: 1 } });
});

test("the undo of one provider's list leaves what another's list added", async () => {
  const world = await worldForTest({ fakes: { main: {}, spare: {} } });
  for (const fake of Object.values(world.fakes)) fake.suppressions.add("ann@example.com", "invalid_recipient");
  const read = async (name) => (await world.post(`/providers/${name}/suppressions/import`)).body;
  const [first] = [await read("main"), await read("spare")];
  expect(await undo(world, first)).toMatchObject({ lifted: 0, keptForOtherCauses: 1 });
});

test("a bulk lift leaves a complaint and an unsubscribe, and says so, unless its filter names them", async () => {
  const world = await worldForTest();
  const rows = ["ann,bounce", "bob,spam", "cy,unsubscribed", "di,bounce", "di,unsubscribed", "eve,manual"];
  const imported = await upload(world, rows.map((row) => row.replace(",", "@example.com,")).join("\n"));
  for (const name of ["ann", "bob", "cy", "di"]) await world.send(`${name}@example.com`);
  const lift = async (filter, more = {}) => (await world.post("/bulk-lifts", { filter, retry: true, ...more })).body;
  const preview = async (filter) => (await lift(filter, { dryRun: true })).byReason;
  const sparing = { invalid_recipient: 2, manual: 1 };
  for (const filter of [{ domain: "example.com" }, { source: "import" }, { since: iso(0) }])
    expect(await preview(filter)).toEqual(sparing);
  expect(await preview({ address: "cy@example.com" })).toEqual({});
  const ids = (await world.get("/suppressions")).body.items.map(({ id }) => id);
  for (const filter of [{ ids }, { importId: imported.id }])
    expect(await preview(filter)).toEqual({ ...sparing, complaint: 1, unsubscribe: 2 });

  const { selection } = await lift({ domain: "example.com" }, { dryRun: true });
  expect(await lift({ domain: "example.com" }, { selection })).toMatchObject({
    lifted: 2,
    keptForOtherCauses: 1,
    byReason: sparing,
    complaintsKept: 1,
    unsubscribesKept: 2,
    changed: 0,
  });
  await finish(world);
  expect(arrived(world)).toEqual(["ann"]);
  expect(await standing(world)).toEqual(["b: complaint/import", "c: unsubscribe/import", "d: unsubscribe/import"]);
  expect(await lift({ reason: "unsubscribe" })).toMatchObject({ lifted: 2, byReason: { unsubscribe: 2 } });
});

test.each([
  ["postmark", "unsubscribe", null],
  ["sendgrid", "unsubscribe", [{ email: "ann@example.com" }]],
  ["mailgun", "complaint", { address: "ann@example.com" }],
])("lifting a bounce at %s leaves the %s that it lists", async (type, reason, alsoBounced) => {
  const world = await worldForTest({ fakes: { main: { type } } });
  await upload(world, "ann@example.com,bounce");
  world.fake.suppressions.add("ann@example.com", reason);
  world.fake.respondToReads(({ path }) =>
    path.includes("/bounces/") ? { status: 200, body: JSON.stringify(alsoBounced) } : undefined,
  );
  await world.send("ann@example.com");
  const { id } = (await world.post("/bulk-lifts", { filter: { domain: "example.com" }, retry: true })).body;
  await finish(world);
  expect((await world.get(`/bulk-lifts/${id}`)).body).toMatchObject({ keptByProviders: 1 });
  expect([world.fake.suppressions.has("ann@example.com"), arrived(world)]).toEqual([true, []]);
});

test("a bulk lift takes the causes that match, of the entries that its preview counted, once", async () => {
  const world = await worldForTest();
  const add = (name, reason) => world.post("/suppressions", { address: `${name}@example.com`, reason });
  await add("ann", "invalid_recipient");
  world.clock.advance(MINUTE);
  const filter = { since: iso(world.clock.now()) };
  for (const name of ["ann", "bob", "cy"]) await add(name, "manual");
  expect(await standing(world, `since=${filter.since}`)).toHaveLength(3);
  const { selection } = (await world.post("/bulk-lifts", { filter, dryRun: true })).body;
  await add("cy", "unsubscribe");
  await add("di", "manual");

  const lift = () => world.post("/bulk-lifts", { filter, selection }, { "idempotency-key": "one" });
  const [first, second] = await Promise.all([lift(), lift()]);
  expect(first.body).toMatchObject({ lifted: 1, keptForOtherCauses: 1, changed: 1 });
  expect(second.body).toEqual(first.body);
  expect(await standing(world)).toEqual([
    "a: invalid_recipient/person",
    "c: unsubscribe/person manual/person",
    "d: manual/person",
  ]);
});

test("a complaint that is reported after an undo still counts, and one from before its own lift does not", async () => {
  const world = await worldForTest();
  await world.send("ann@example.com");
  await world.drain();
  const wrong = await upload(world, "ann@example.com,spam", "?stream=shipment");
  const at = world.clock.now();
  const report = async () => {
    world.clock.advance(MINUTE);
    world.fake.publish("ann@example.com", { kind: "complained", at });
    await world.reconcile();
  };
  await undo(world, wrong);
  await report();
  expect(await standing(world)).toEqual(["a: complaint/event"]);
  await world.post("/suppressions", { address: "ann@example.com", stream: "shipment" });
  await world.post("/bulk-lifts", { filter: { reason: "complaint" } });
  await report();
  expect(await standing(world)).toEqual(["a: manual/person"]);
});

test("an unsubscribe never blocks a sign-up, but a cause behind it does", async () => {
  const world = await worldForTest();
  await upload(world, "ann@example.com,unsubscribed\nbob@example.com,unsubscribed");
  const wrong = await upload(world, "bob@example.com");
  for (const name of ["ann", "bob"]) await world.verify(`${name}@example.com`);
  await world.send("ann@example.com");
  await world.drain();
  expect(arrived(world)).toEqual(["ann"]);
  await undo(world, wrong, { retry: true });
  await finish(world);
  expect(arrived(world)).toEqual(["ann", "bob"]);
});

describe("lift and retry", () => {
  const add = async (world, stream?) =>
    (await world.post("/suppressions", { address: "ann@example.com", stream })).body;
  const lift = (world, { id }, query = "?retry=true") => world.call("DELETE", `/suppressions/${id}${query}`);

  test("sends all that the entry blocked once the last entry is gone, and of a sign-up only its newest link", async () => {
    const world = await worldForTest();
    const left = await add(world);
    await world.send("ann@example.com", { subject: "Left alone" });
    world.clock.advance(MINUTE);
    await lift(world, left, "");
    const all = await add(world);
    const { id } = await world.verify("ann@example.com");
    for (const subject of ["One", "Two", "Three"]) await world.send("ann@example.com", { subject });
    world.clock.advance(2 * MINUTE);
    expect((await world.post(`/verifications/${id}/resend`)).status).toBe(202);
    const one = await add(world, "shipment");

    await lift(world, all);
    await world.drain();
    expect(world.fake.mailbox).toHaveLength(1);
    await lift(world, one);
    await world.drain();
    expect(
      world.fake.mailbox
        .slice(1)
        .map(({ subject }) => subject)
        .sort(),
    ).toEqual(["One", "Three", "Two"]);
    expect((await lift(world, one)).body.detail).toContain("SENDLEDGER_API_KEY lifted it at");
  });

  test("answers while a provider hangs, and sends the mail once when it has answered", async () => {
    const slow = await receiverForTest();
    const answering = new EventTarget();
    const notListed = { status: 200, body: JSON.stringify({ ok: true, data: { suppressed: false } }) };
    slow.answer = () => once(answering, "now").then(() => notListed);
    const settings = { providers: { spare: { baseUrl: slow.url } } };
    const world = await worldForTest({ fakes: { main: {}, spare: {} }, settings });
    const entry = await add(world);
    await world.send("ann@example.com");
    expect((await lift(world, entry)).status).toBe(204);
    const person = `/people/${world.ctx.vault.hash("address", "ann@example.com")}`;
    expect((await world.get(person)).body.problems).toMatchObject([
      { advice: expect.stringContaining("It is retried when they have"), repairs: [] },
    ]);
    answering.dispatchEvent(new Event("now"));
    await expect.poll(world.states, { timeout: 10_000 }).toEqual({ pending_delivery: 1 });
    await finish(world);
    expect(arrived(world)).toEqual(["ann"]);
  });

  test("waits for a provider that is away, and then acts in the name of whoever asked", async () => {
    const world = await worldForTest();
    const { call } = await signedInAs(world, "support");
    const entry = await add(world);
    const { id } = await world.send("ann@example.com");
    world.fake.respondToReads(() => ({ status: 503, body: "down" }));
    expect((await lift({ call }, entry)).status).toBe(204);
    await world.drain();
    expect(arrived(world)).toEqual([]);
    world.fake.respondToReads(null);
    world.clock.advance(MINUTE);
    await finish(world);
    expect(arrived(world)).toEqual(["ann"]);
    expect((await world.get(`/messages/${id}/timeline`)).body.actions).toMatchObject([{ actorName: "The support" }]);
  });
});

test.each([
  ["reads the provider's list in place of asking about each", true],
  ["asks about those first if the list cannot be read", false],
])("a large lift frees blocked mail at once: it %s", async (_, lists) => {
  const world = await worldForTest();
  const people = Array.from({ length: 3000 }, (_, index) => `person${index}@example.com`);
  await upload(world, people.join("\n"));
  for (const address of [people[1500], people[2999]]) await world.send(address);
  for (const address of [people[7], people[2999]]) world.fake.suppressions.add(address, "invalid_recipient");
  if (!lists)
    world.fake.respondToReads(({ path }) => (path.includes("/list") ? { status: 503, body: "down" } : undefined));
  const { id } = (await world.post("/bulk-lifts", { filter: { domain: "example.com" }, retry: true })).body;

  await runLifts(world.ctx, world.limits(2000));
  await world.runBulk();
  await world.drain();
  expect(arrived(world)).toEqual(["person1500", "person2999"]);
  const { state, retries } = (await world.get(`/bulk-lifts/${id}`)).body;
  expect([state, retries]).toEqual([lists ? "done" : "running", { waiting: 0, done: 2, skipped: 0 }]);
  if (lists) expect([world.fake.suppressions.has(people[7]), world.fake.reads.length < 20]).toEqual([false, true]);
});

test("only an endpoint that names them hears of suppressions, and never of an import", async () => {
  const [named, all] = [await receiverForTest(), await receiverForTest()];
  const secret = `whsec_${btoa("a secret for tests only")}`;
  const webhooks = [
    { url: named.url, secret, events: ["suppression.*"], streams: ["shipment"] },
    { url: all.url, secret },
  ];
  const world = await worldForTest({ settings: { webhooks } });
  const wrong = await upload(world, "ann@example.com\nbob@example.com", "?stream=shipment");
  await leave(world, "ann@example.com");
  await leave(world, "ann@example.com");
  await undo(world, wrong);
  await world.post("/suppressions", { address: "cy@example.com", stream: "verification" });
  await world.send("invalid@example.com");
  await world.drain();
  await world.reconcile();
  await world.post("/bulk-lifts", { filter: { reason: "unsubscribe" } });
  for (const endpoint of world.ctx.settings.webhooks) await sendWebhooks(endpoint)(world.ctx, world.limits());

  expect(
    named
      .bodies()
      .map(({ type, data }) => `${type} ${data.email} ${data.reason}`)
      .sort(),
  ).toEqual([
    "suppression.added ann@example.com unsubscribe",
    "suppression.added invalid@example.com invalid_recipient",
    "suppression.lifted ann@example.com unsubscribe",
  ]);
  expect(new Set(all.bodies().map(({ type }) => type.split(".")[0]))).toEqual(new Set(["message"]));
});
