import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { iso, MINUTE } from "@/lib/base/clock";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { runBulkActions } from "./run-bulk";

test("two people retrying one row cause one send and one audit row", async () => {
  const world = await worldForTest();
  const { id } = await world.send("malformed@example.com");
  await world.dispatch();
  const { version } = await world.message(id);
  const retry = () =>
    world.post(`/messages/${id}/retry`, { version, acceptDuplicateRisk: true, note: "For ann@example.com" });
  expect((await Promise.all([retry(), retry()])).map(({ status }) => status).sort()).toEqual([200, 409]);
  await world.dispatch();
  expect((await retry()).body.code).toBe("wrong_state");
  expect(world.fake.requests).toHaveLength(2);
  expect((await world.get("/audit")).body.items).toMatchObject([
    { action: "message.retry", note: "For ***@example.com" },
  ]);
});

test("closing cancels waiting mail and dismisses mail in review, and is refused for sent mail", async () => {
  const world = await worldForTest();
  const [sent, failed] = [await world.send("ann@example.com"), await world.send("malformed@example.com")];
  await world.dispatch();
  const waiting = await world.send("bo@example.com");
  const close = async ({ id }) => (await world.post(`/messages/${id}/close`)).body;
  expect([await close(waiting), await close(failed), await close(sent)]).toMatchObject([
    { reason: "cancelled" },
    { reason: "dismissed" },
    { code: "wrong_state" },
  ]);
  expect((await world.post(`/messages/${sent.id}/retry`)).body.code).toBe("duplicate_risk");
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(2);
});

test("a preview counts what the action then skips", async () => {
  const world = await worldForTest();
  for (const name of ["malformed", "invalid", "fine"]) await world.send(`${name}@example.com`);
  await world.send("malformed+brief@example.com", { expiresAt: iso(world.clock.now() + MINUTE) });
  await world.dispatch();
  world.clock.advance(2 * MINUTE);
  await world.reconcile();
  const order = { action: "retry", filter: { stream: "shipment" } };
  const skips = { matched: 4, skipped: 3, skippedBy: { suppressed: 1, duplicate_risk: 1, expired: 1 } };
  expect((await world.post("/bulk-actions", { ...order, dryRun: true })).body).toMatchObject({
    ...skips,
    state: "done",
    done: 0,
  });
  expect((await world.states()).pending_delivery).toBeUndefined();
  const { id } = (await world.post("/bulk-actions", order)).body;
  await world.runBulk();
  expect((await world.get(`/bulk-actions/${id}`)).body).toMatchObject({ ...skips, state: "done", done: 1 });
  expect((await world.post("/bulk-actions", { action: "close", filter: {} })).body.field).toBe("filter");
});

test("a re-render of queued mail takes today's template, and another process finishes what one began", async () => {
  const templates = folderForTest();
  const write = (text) => {
    mkdirSync(path.join(templates, "notice"), { recursive: true });
    for (const part of ["subject", "text"]) writeFileSync(path.join(templates, `notice/en.${part}.liquid`), text);
  };
  write("Parcle {{ n }}");
  const world = await worldForTest({ settings: { templates } });
  const [first] = await world.sendMany(450, "person", { template: "notice", data: { n: 7 } });
  write("Parcel {{ n }}");
  const { id } = (
    await world.post("/bulk-actions", { action: "rerender", filter: { template: "notice", state: "pending_delivery" } })
  ).body;

  const stopping = new AbortController();
  await runBulkActions({ ...world.ctx, wake: () => stopping.abort() }, { ...world.limits(), signal: stopping.signal });
  expect((await world.get(`/bulk-actions/${id}`)).body).toMatchObject({ state: "running", matched: 450, done: 200 });
  await runBulkActions((await world.openProcess()).ctx, world.limits());
  await world.drain();
  expect(world.fake.mailbox.map(({ subject }) => subject)).toEqual(Array(450).fill("Parcel 7"));
  expect((await world.message(first.id)).templateVersion).not.toBe(first.templateVersion);
  expect(world.fake.requests.filter(({ key }) => key.startsWith("sl:"))).toEqual([]);
});

test("two bulk retries that accept the risk send one extra copy, not two", async () => {
  const world = await worldForTest();
  const { id } = await world.send("ann@example.com");
  await world.dispatch();
  const order = () =>
    world.post("/bulk-actions", { action: "retry", filter: { ids: [id] }, acceptDuplicateRisk: true });
  await Promise.all([order(), order()]);
  for (let turn = 0; turn < 2; turn++) {
    const stopping = new AbortController();
    await runBulkActions(
      { ...world.ctx, wake: () => stopping.abort() },
      { ...world.limits(), signal: stopping.signal },
    );
    await world.dispatch();
  }
  expect(world.fake.mailbox).toHaveLength(2);
});

test("suppressing from review closes the message and stops queued mail to its address", async () => {
  const world = await worldForTest();
  const { id } = await world.send("malformed@example.com");
  await world.dispatch();
  const queued = await world.send("malformed@example.com");
  await world.post("/bulk-actions", { action: "suppress", filter: { ids: [id] } });
  await world.runBulk();
  await world.dispatch();
  expect([await world.message(id), await world.message(queued.id)]).toMatchObject([
    { reason: "dismissed" },
    { reason: "suppressed", attemptCount: 0 },
  ]);
});
