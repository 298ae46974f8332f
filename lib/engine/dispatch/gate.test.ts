import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { createMessage } from "@/lib/intake/messages/create";
import { transact } from "@/lib/ledger/context";
import { afterRestore } from "@/lib/operations/maintenance/after-restore";
import { runEveryPass } from "@/lib/runtime/passes";
import { asApp } from "@/test/support/apps";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { claim } from "./claim";
import { readOutlook } from "./plan";

const ANN = "ann@example.com";
const TWO = {
  fakes: { main: {}, relay: { type: "smtp" } },
  settings: { streams: { shipment: { providers: ["main", "relay"] } } },
};

const status = (world, sequence, fields = {}) =>
  world.send(ANN, { collapseKey: "parcel", sequence, subject: `Step ${sequence}`, ...fields });
const subjects = ({ mailbox }) => mailbox.map(({ subject }) => subject);
const act = async (world, { id }, verb, body = {}) => (await world.post(`/messages/${id}/${verb}`, body)).body;
const reasons = (world, ...messages) =>
  Promise.all(messages.map(async ({ id }) => world.message(id).then(({ state, reason }) => reason ?? state)));

const LIFTS = {
  "by itself": (world, entry) => world.call("DELETE", `/suppressions/${entry.id}?retry=true`),
  "in bulk": (world, entry) => world.post("/bulk-lifts", { filter: { ids: [entry.id] }, retry: true }),
};

test.each(Object.keys(LIFTS))(
  "a lift %s leaves a schedule standing, sends the newest status alone, and not what the app cancelled",
  async (way) => {
    const world = await worldForTest();
    const entry = (await world.post("/suppressions", { address: ANN })).body;
    const sendAt = iso(world.clock.now() + 7 * DAY);
    const scheduled = await world.send(ANN, { subject: "Next week", sendAt });
    const statuses = [await status(world, 1), await status(world, 3), await status(world, 2)];
    const unwanted = await world.send(ANN);
    expect(await act(world, unwanted, "close")).toMatchObject({ state: "closed", reason: "cancelled" });

    expect((await LIFTS[way](world, entry)).status).toBeLessThan(300);
    for (let turn = 0; turn < 2; turn++) await runEveryPass(world.ctx);
    await world.dispatch();
    expect(subjects(world.fake)).toEqual(["Step 3"]);
    expect(await reasons(world, ...statuses, unwanted)).toEqual(["superseded", "accepted", "superseded", "cancelled"]);
    expect(await world.message(scheduled.id)).toMatchObject({
      state: "pending_delivery",
      sendAt,
      nextAttemptAt: sendAt,
    });
  },
);

test("only sendNow sends mail before its time, to every address, and its sendAt stays as the app gave it", async () => {
  const world = await worldForTest(TWO);
  const sendAt = iso(world.clock.now() + DAY);
  const message = await world.send(ANN, { sendAt, cc: "bob@example.com" });
  for (const body of [{ provider: "relay" }, { rerender: true }]) await act(world, message, "retry", body);
  await world.rows("update deliveries set due_at = changed_at");
  await world.dispatch();
  expect(await world.message(message.id)).toMatchObject({ attemptCount: 0, nextAttemptAt: sendAt, acceptedAt: null });

  await act(world, message, "retry", { sendNow: true });
  await world.dispatch();
  const acceptedAt = iso(world.clock.now());
  expect(await world.message(message.id)).toMatchObject({
    sendAt,
    acceptedAt,
    deliveredAt: null,
    copies: [{ acceptedAt }],
  });
});

test("an old status that bounced after a newer one went is not sent again", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [{ kind: "accept", then: "soft_bounced", eventDelayMs: MINUTE }]);
  const old = await status(world, 1);
  await world.dispatch();
  await status(world, 2);
  await world.dispatch();
  world.clock.advance(10 * MINUTE);
  for (let turn = 0; turn < 2; turn++) await world.reconcile();
  expect(await act(world, old, "retry")).toMatchObject({ status: 409, code: "superseded" });

  const order = { action: "retry", filter: { state: "needs_review" } };
  const { selection, skippedBy } = (await world.post("/bulk-actions", { ...order, dryRun: true })).body;
  expect(skippedBy).toEqual({ superseded: 1 });
  await world.post("/bulk-actions", { ...order, selection });
  await world.runBulk();
  await world.dispatch();
  expect([await reasons(world, old), world.fake.requests.length]).toEqual([["superseded"], 2]);
});

test("a cancelled status supersedes nothing, and what it had superseded can be reopened", async () => {
  const world = await worldForTest();
  const [first, wrong] = [await status(world, 1), await status(world, 9)];
  expect((await act(world, first, "reopen")).code).toBe("superseded");
  await act(world, wrong, "close");
  await act(world, first, "reopen");
  await act(world, first, "retry");
  await world.dispatch();
  await status(world, 2);
  await world.dispatch();
  expect(subjects(world.fake)).toEqual(["Step 1", "Step 2"]);
});

test("a status with no sequence replaces all before it, and a lower one that comes later does not replace it", async () => {
  const world = await worldForTest();
  for (const sequence of [5, undefined, 3]) await status(world, sequence);
  await world.dispatch();
  expect(subjects(world.fake)).toEqual(["Step undefined"]);
});

test("a superseded request in doubt is repeated, and the newer status waits for its answer at every provider", async () => {
  const world = await worldForTest(TWO);
  const { main, relay } = world.fakes;
  main.script(ANN, [{ kind: "lose_reply", sent: false }]);
  await status(world, 1);
  await world.dispatch();
  await world.post("/providers/main/pause");
  await status(world, 2);
  await world.drain(MINUTE);
  expect(relay.requests).toEqual([]);
  await world.post("/providers/main/resume");
  await world.drain();
  expect(subjects(main)).toEqual(["Step 1", "Step 2"]);
});

test("mail closed in doubt is dismissed, keeps its doubt and its key, and its delivery is still told", async () => {
  const receiver = await receiverForTest();
  const world = await worldForTest({
    fakes: { main: { type: "resend" } },
    settings: { webhooks: [{ url: receiver.url, secret: `whsec_${btoa("a secret for tests only")}` }] },
  });
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true }]);
  const message = await world.send(ANN, {}, "one");
  await world.dispatch();
  expect((await world.post(`/api/resend/emails/${message.id}/cancel`)).status).toBe(409);
  expect(await world.message(message.id)).toMatchObject({ state: "closed", reason: "dismissed", inDoubt: true });
  expect((await world.get(`/api/resend/emails/${message.id}`)).body.last_event).toBe("failed");
  await expect(world.send(ANN, { subject: "Other" }, "one")).rejects.toThrow("idempotency_conflict");

  for (let turn = 0; turn < 2; turn++, world.clock.advance(MINUTE)) await runEveryPass(world.ctx);
  expect(await world.message(message.id)).toMatchObject({ state: "delivered", deliveredAt: expect.any(String) });
  expect(receiver.bodies().map(({ type }) => type)).toEqual(
    expect.arrayContaining(["message.closed", "message.delivered"]),
  );
});

test("the key of a cancelled message takes one other request, and each request under it replays its own message", async () => {
  const world = await worldForTest({ settings: { apps: { shop: {} } } });
  const send = (subject, fields = {}) => world.send(ANN, { subject, cc: "bob@example.com", ...fields }, "one");
  const wrong = await send("Wrong");
  await act(world, wrong, "close", { withoutCopies: true });
  await expect(send("Right")).rejects.toThrow("idempotency_conflict");
  await act(world, wrong, "close");
  expect((await (await asApp(world, "shop")).send(ANN, {}, "one")).status).toBe(202);

  const [right, again] = await Promise.all([send("Right"), send("Right")]);
  expect([again.id, (await send("Wrong")).id]).toEqual([right.id, wrong.id]);
  await expect(send("Third")).rejects.toThrow("idempotency_conflict");
  expect((await act(world, wrong, "reopen")).code).toBe("wrong_state");
  await world.dispatch();
  expect(world.fake.requests.filter(({ addresses }) => addresses.length === 2)).toMatchObject([
    { key: `sl:${right.id}:1` },
  ]);
  expect((await world.get("/messages?idempotencyKey=one&app=default")).body.items).toHaveLength(2);
});

test("a restore doubts only what is due, and asks a person where another provider could have sent it", async () => {
  const world = await worldForTest(TWO);
  const scheduled = await world.send(ANN, { sendAt: iso(world.clock.now() + 7 * DAY) });
  const [either, only] = [await world.send("bob@example.com"), await world.verify("cyd@example.com")];
  expect(await afterRestore(world.ctx)).toEqual({ inDoubt: 2 });
  for (const name of ["main", "relay"]) await world.post(`/providers/${name}/resume`);
  await world.drain(HOUR);
  expect(await reasons(world, either, { id: only.delivery.messageId })).toEqual(["outcome_unknown", "accepted"]);
  expect((await act(world, either, "retry")).code).toBe("duplicate_risk");

  expect(await world.message(scheduled.id)).toMatchObject({ inDoubt: false, attemptCount: 0 });
  await world.drain(8 * DAY);
  expect(await world.message(scheduled.id)).toMatchObject({ acceptedAt: scheduled.sendAt, possibleDuplicate: false });
});

test("a paused app's mail waits, and no other's", async () => {
  const world = await worldForTest({ settings: { apps: { shop: {} } } });
  await world.post("/apps/shop/pause");
  const { id } = (await (await asApp(world, "shop")).send(ANN)).body;
  await world.send("bob@example.com", { from: "Billing@example.com" });
  await world.dispatch();
  expect((await world.get(`/messages/${id}/timeline`)).body.blockedBy).toBe("app_paused");
  expect((await world.get("/messages?sender=billing@example.com")).body.items).toMatchObject([{ state: "accepted" }]);
  await world.post("/apps/shop/resume");
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 2 });
});

/** How many times `work` starts a scan of `deliveries`, and how many rows it reads there. */
const costOf = (world, work) =>
  transact(world.ctx, async (tx) => {
    const read = sql`select (seq_scan + idx_scan + seq_tup_read + idx_tup_fetch)::int as cost from pg_stat_xact_user_tables where relname = 'deliveries'`;
    const [before] = await tx.db.execute(read);
    await work(tx);
    return (await tx.db.execute(read))[0].cost - before.cost;
  });

const claimAll = async (tx) => {
  const outlook = await readOutlook(tx);
  for (const name of tx.providers.keys()) await claim(tx, outlook, name, { slots: 8, ordinarySlots: 8, bytes: 1 });
};

test("a claim costs the same with 200 apps, 50 streams and 5 providers as with one", async () => {
  const named = (prefix, count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${prefix}${n}`, {}]));
  const costs = [];
  for (const [apps, streams, providers] of [
    [0, 0, 1],
    [200, 50, 5],
  ]) {
    const world = await worldForTest({
      fakes: named("p", providers),
      settings: { apps: named("a", apps), streams: named("s", streams) },
    });
    await world.dispatch();
    await world.verify(ANN);
    costs.push(await costOf(world, claimAll));
    expect(await world.states()).toEqual({ sending: 1 });
  }
  expect(costs[1]).toBe(costs[0]);
});

test("a collapse key that has been used thousands of times is not read through", async () => {
  const world = await worldForTest();
  await world.sendMany(3000, "", { to: ANN, collapseKey: "parcel" });
  await world.rows("vacuum analyze deliveries");
  const request = { stream: "shipment", to: ANN, subject: "Last", text: "Here.", collapseKey: "parcel" };
  expect(
    await costOf(world, (tx) => createMessage(tx, { key: "last", request }).then(() => claimAll(tx))),
  ).toBeLessThan(100);
  expect(await world.states()).toEqual({ closed: 3000, sending: 1 });
});

test("batches that meet under caps and collapse keys take their locks in one round", async () => {
  const world = await worldForTest({ settings: { streams: { shipment: { perRecipient: { max: 1000 } } } } });
  const batches = Array.from({ length: 24 }, (_, n) => world.sendMany(3, `p${n % 5}-`, { collapseKey: `k${n}` }));
  expect((await Promise.all(batches)).flat().filter(Boolean)).toHaveLength(72);
  // A connection reports its deadlocks when it closes.
  await world.runtime.close();
  const { db } = (await world.openProcess()).ctx;
  expect([
    ...(await db.execute(sql`select deadlocks::int from pg_stat_database where datname = current_database()`)),
  ]).toEqual([{ deadlocks: 0 }]);
});
