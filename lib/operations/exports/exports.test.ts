import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { keepCounts } from "@/lib/operations/counts/keep";
import { asApp } from "@/test/support/apps";
import { API_KEY, BASE_URL, worldForTest } from "@/test/support/world";
import { PAGE } from "./export";

const rowsOf = async (caller, path) => parse((await caller.get(path)).body, { columns: true });

test("messages have a row for each address in full, and no cell that a spreadsheet would run", async () => {
  const world = await worldForTest({ settings: { streams: { shipment: { readable: true }, resets: null } } });
  const fields = { subject: '=HYPERLINK("x"), now', reference: "a;=1+1", accountId: "@ann", cc: "+bob@example.com" };
  const { id, createdAt, copies } = await world.send("ann@example.com", fields);
  await world.send("cy@example.com", { stream: "resets", from: "Desk <desk@example.com>" });
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  const { body, headers } = await world.get("/messages/export");
  expect(headers.get("content-disposition")).toBe('attachment; filename="messages.csv"');
  expect(body).toMatch(
    /^id,createdAt,app,stream,template,from,to,subject,reference,accountId,state,reason,provider,acceptedAt,deliveredAt\n/,
  );
  expect(body).toContain('"a;=1+1"');
  const { acceptedAt, deliveredAt } = await world.message(id);
  const shared = {
    createdAt,
    app: "default",
    stream: "shipment",
    template: "",
    from: "no-reply@example.com",
    subject: `'${fields.subject}`,
    reference: "a;=1+1",
    accountId: "'@ann",
    state: "delivered",
    reason: "",
    provider: "main",
    acceptedAt,
    deliveredAt,
  };
  expect(await rowsOf(world, "/messages/export")).toEqual([
    expect.objectContaining({ to: "cy@example.com", from: "desk@example.com", subject: "" }),
    { ...shared, id: copies[0].id, to: "'+bob@example.com" },
    { ...shared, id, to: "ann@example.com" },
  ]);

  world.clock.advance(8 * DAY);
  await enforceRetention(world.ctx, world.limits());
  expect(await rowsOf(world, "/messages/export?to=ann@example.com")).toMatchObject([
    { from: shared.from, subject: "" },
  ]);
  expect((await world.get("/audit?action=message.export&limit=1")).body.items).toMatchObject([
    { detail: { filter: "to" } },
  ]);
});

test("both exports take a day for either end, as a report does", async () => {
  const world = await worldForTest();
  const addOneOfEach = async (name) => {
    await world.post("/suppressions", { address: `no-${name}@example.com`, reason: "manual", note: name });
    await world.send(`${name}@example.com`);
    world.clock.advance(DAY);
    return iso(world.clock.now()).slice(0, 10);
  };
  const range = `since=${await addOneOfEach("ann")}&until=${await addOneOfEach("bob")}`;
  await addOneOfEach("cy");
  expect(await rowsOf(world, `/messages/export?${range}`)).toMatchObject([{ to: "bob@example.com" }]);
  expect(await rowsOf(world, `/audit/export?${range}`)).toMatchObject([{ action: "suppression.add" }]);
  for (const route of ["/messages/export", "/audit/export", "/reports"])
    expect((await world.get(`${route}?since=2026-02-30`)).body.detail).toMatch(/^since must be a day or an RFC 3339/);
});

test("an export of many pages has each match once, reads only as it is taken, and leaves no transaction open", async () => {
  const world = await worldForTest({ settings: { apps: { shop: null } } });
  const shop = await asApp(world, "shop");
  const older = await world.sendMany(3 * PAGE + 1);
  world.clock.advance(HOUR);
  const later = [...(await world.sendMany(PAGE, "later")), (await shop.send("ann@example.com")).body];
  await keepCounts(world.ctx, world.limits());
  const idsIn = async (caller, query) =>
    (await rowsOf(caller, `/messages/export?${query}`)).map(({ id }) => id).reverse();
  const idsOf = (messages) => messages.map(({ id }) => id);
  expect(await idsIn(world, "")).toEqual(idsOf([...older, ...later]));
  expect(await idsIn(world, "stream=shipment")).toEqual(idsOf([...older, ...later]));
  expect(await idsIn(world, `since=${iso(world.clock.now() - MINUTE)}`)).toEqual(idsOf(later));
  expect(await idsIn(shop, "")).toEqual(idsOf(later.slice(-1)));
  expect((await shop.get("/audit/export")).status).toBe(403);

  const headers = { authorization: `Bearer ${API_KEY}` };
  const response = await world.fetch(new Request(`${BASE_URL}/api/v1/messages/export`, { headers }));
  const reader = response.body.getReader();
  await reader.read();
  const open = "select from pg_stat_activity where datname = current_database() and state = 'idle in transaction'";
  await expect.poll(() => world.rows(open)).toEqual([]);
  await world.post(`/messages/${older[0].id}/close`);
  reader.releaseLock();
  expect((await text(response.body)).trim().split("\n").at(-1)).toContain("closed,cancelled");
});

test("the audit log is exported with its filters, over many pages, and says who exported it", async () => {
  const world = await worldForTest();
  await world.sendMany(PAGE + 1);
  await world.post("/bulk-actions", { action: "close", filter: { stream: "shipment" }, note: "=1+1" });
  await world.runBulk();
  expect(
    new Set((await rowsOf(world, "/audit/export?action=message.close")).map(({ subjectId }) => subjectId)).size,
  ).toBe(PAGE + 1);
  expect(await rowsOf(world, "/audit/export?action=bulk.close")).toMatchObject([{ note: "'=1+1" }]);
  expect((await rowsOf(world, "/audit/export"))[0]).toMatchObject({
    action: "audit.export",
    actorName: "SENDLEDGER_API_KEY",
  });
});
