import { expect, test } from "vitest";
import { deliveries } from "@/db/schema/messages";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { messageOffers } from "./offers";
import { runBulkActions } from "./run-bulk";

const SMTP = { fakes: { main: { type: "smtp" } } };

/** Mail that the relay took without saying so, in review as an unknown outcome. */
async function doubted(world, count, prefix = "doubt") {
  world.fake.respond(() => ({ kind: "lose_reply", sent: true }));
  const messages = [];
  for (let index = 0; index < count; index++) {
    messages.push(await world.send(`${prefix}${index}@example.com`));
    await world.dispatch();
    world.clock.advance(6 * MINUTE);
    await world.reconcile();
  }
  world.fake.respond(() => undefined);
  return messages;
}

async function finished(world, order) {
  const { id } = (await world.post("/bulk-actions", order)).body;
  await world.runBulk();
  return (await world.get(`/bulk-actions/${id}`)).body;
}

async function oneBatch(world) {
  const stopping = new AbortController();
  await runBulkActions({ ...world.ctx, wake: () => stopping.abort() }, { ...world.limits(), signal: stopping.signal });
}

test("a request repeated under its key, even at once, gets the first answer and does nothing", async () => {
  const world = await worldForTest();
  const { id } = await world.send("ann@example.com");
  await world.dispatch();
  const repeat = (path, body) =>
    Promise.all([1, 2, 3].map(() => world.post(path, body, { "idempotency-key": "click" })));

  const retries = await repeat(`/messages/${id}/retry`, { acceptDuplicateRisk: true });
  await world.dispatch();
  retries.push(...(await repeat(`/messages/${id}/retry`, { acceptDuplicateRisk: true })));
  await world.dispatch();
  expect(retries.map(({ body }) => body)).toEqual(Array(6).fill(retries[0].body));
  expect(retries.filter(({ headers }) => !headers.has("idempotent-replayed"))).toHaveLength(1);
  expect(world.fake.mailbox).toHaveLength(2);
  expect((await repeat(`/messages/${id}/retry`, { note: "Other" }))[0].body.code).toBe("idempotency_conflict");

  const order = { action: "close", filter: { stream: "shipment" } };
  await repeat("/bulk-actions", { ...order, dryRun: true });
  expect(new Set((await repeat("/bulk-actions", order)).map(({ body }) => body.id)).size).toBe(1);
  expect((await world.get("/bulk-actions")).body.items).toHaveLength(1);

  await world.post("/erasures", { address: "ann@example.com" });
  expect(await world.rows(`select from answers where subject_id = '${id}'`)).toEqual([]);
});

test("a bulk action takes only what its preview counted, and skips what changed since", async () => {
  const world = await worldForTest(SMTP);
  const [, found, blocked] = await doubted(world, 3);
  const entry = (await world.post("/suppressions", { address: "doubt2@example.com" })).body;
  const order = { action: "retry", filter: { stream: "shipment" }, acceptDuplicateRisk: true };
  const { selection, ...preview } = (await world.post("/bulk-actions", { ...order, dryRun: true })).body;
  expect(preview).toMatchObject({ matched: 3, skippedBy: { suppressed: 1 } });

  await doubted(world, 1, "late");
  await world.post(`/messages/${found.id}/mark-sent`);
  await world.call("DELETE", `/suppressions/${entry.id}`);
  expect(await finished(world, { ...order, selection })).toMatchObject({ matched: 3, done: 1, skipped: 2 });
  expect(await finished(world, { ...order, selection })).toMatchObject({ done: 0 });
  await world.drain();
  expect(world.fake.mailbox.slice(4)).toMatchObject([{ to: "doubt0@example.com" }]);
  expect((await world.message(blocked.id)).state).toBe("needs_review");

  world.clock.advance(DAY);
  expect((await world.post("/bulk-actions", { ...order, selection })).body.field).toBe("selection");
});

test("what a person closed reopens into the queue that it left, and a late colleague is told who acted", async () => {
  const world = await worldForTest();
  const failed = await world.send("malformed@example.com");
  await world.send("bo@example.com", { collapseKey: "a", sendAt: iso(world.clock.now() + HOUR) });
  await world.send("bo@example.com", { collapseKey: "a" });
  await world.dispatch();
  const waiting = await world.send("cy@example.com");
  const { version } = await world.message(failed.id);
  const support = await signedInAs(world, "support");
  for (const { id } of [failed, waiting]) await support.call("POST", `/messages/${id}/close`, {});
  for (const body of [{ version }, {}])
    expect((await world.post(`/messages/${failed.id}/retry`, body)).body.detail).toMatch(
      /The support closed it at 20.* UTC/,
    );

  expect(await finished(world, { action: "reopen", filter: { state: "closed" } })).toMatchObject({
    done: 2,
    skipped: 1,
  });
  await world.dispatch();
  expect([await world.message(failed.id), await world.message(waiting.id)]).toMatchObject([
    { state: "needs_review", reason: "invalid_request" },
    { state: "needs_review", reason: "reopened", attemptCount: 0 },
  ]);
});

test("a retry gives a notice a new expiry or stream, and never a link", async () => {
  const world = await worldForTest({ settings: { streams: { old: {}, news: {} } } });
  const [notice, left] = [await world.send("ann@example.com", { stream: "old" }), await world.send("bo@example.com")];
  const link = (await world.verify("cy@example.com")).delivery.messageId;
  await world.post("/suppressions", { address: "bo@example.com", stream: "news", reason: "unsubscribe" });
  world.clock.advance(2 * DAY);
  await world.reconcile();
  const expiresAt = iso(world.clock.now() + HOUR);
  const retry = async (id, body) => (await world.post(`/messages/${id}/retry`, { expiresAt, ...body })).body;
  expect([
    await retry(link),
    await retry(notice.id, { expiresAt: iso(world.clock.now()) }),
    await retry(notice.id, { stream: "verification" }),
    await retry(left.id, { stream: "news" }),
  ]).toMatchObject([{ code: "expired" }, { field: "expiresAt" }, { field: "stream" }, { code: "suppressed" }]);

  const { ctx } = await world.openProcess({});
  const offers = await messageOffers(ctx, await ctx.db.select().from(deliveries));
  expect(offers.get(notice.id)[0]).toMatchObject({ action: "retry", allowed: true, needs: ["expiresAt", "stream"] });
  expect(offers.get(link).filter(({ allowed }) => allowed)).toMatchObject([{ action: "close" }]);

  await finished(world, { action: "retry", filter: { stream: "old" }, stream: "shipment", expiresAt });
  await world.dispatch();
  expect(await world.message(notice.id)).toMatchObject({ state: "accepted", stream: "shipment", expiresAt });
});

test("bulk actions take turns, and a cancelled one keeps what it did", async () => {
  const world = await worldForTest();
  await world.sendMany(700, "many", { reference: "many" });
  await world.sendMany(5, "few", { reference: "few" });
  const close = async (reference) =>
    (await world.post("/bulk-actions", { action: "close", filter: { reference } })).body.id;
  const [large, small] = [await close("many"), await close("few")];
  await oneBatch(world);
  await oneBatch(world);
  expect((await world.get(`/bulk-actions/${small}`)).body).toMatchObject({ state: "done", done: 5 });

  const stopped = { state: "done", cancelled: true, done: 200, skippedBy: { cancelled: 500 } };
  expect((await world.post(`/bulk-actions/${large}/cancel`)).body).toMatchObject(stopped);
  await world.runBulk();
  expect(await world.states()).toEqual({ closed: 205, pending_delivery: 500 });
  expect((await world.post(`/bulk-actions/${small}/cancel`)).body.code).toBe("wrong_state");
});

test.each(["unroutable", "attempts_exhausted"])("mail closed as %s and reopened waits for a person", async (reason) => {
  const world = await worldForTest({ settings: { streams: { shipment: { recovery: "automatic" } } } });
  const { id } = await world.send("ann@example.com");
  await world.rows(
    `update deliveries set state = 'needs_review', reason = '${reason}', due_at = null, provider = 'main'`,
  );
  for (const verb of ["close", "reopen"]) await world.post(`/messages/${id}/${verb}`);
  await world.send("bo@example.com");
  for (let turn = 0; turn < 3; turn++) {
    world.clock.advance(10 * MINUTE);
    await world.dispatch();
    await runEveryPass(world.ctx);
  }
  expect(world.fake.mailbox).toMatchObject([{ to: "bo@example.com" }]);
});
