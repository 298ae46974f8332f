import { expect, test } from "vitest";
import { rateOf, rowsBehind } from "@/app/(dashboard)/reports/figures";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { keepCounts } from "@/lib/operations/counts/keep";
import { asApp } from "@/test/support/apps";
import { worldForTest } from "@/test/support/world";
import { COLUMN_NAMES } from "./volume-columns";

const report = async (world, query) => (await world.get(`/reports?${query}`)).body;
const moveTo = (world, time) => world.clock.advance(time - world.clock.now());

/** Chatham is 13:45 ahead of UTC until its clocks go back on 5 April, and 12:45 after. */
const ZONE = "Pacific/Chatham";
const MIDNIGHTS = ["2026-04-03T10:15:00Z", "2026-04-04T10:15:00Z", "2026-04-05T11:15:00Z"].map(Date.parse);

/** Mail of every fate in the last millisecond of each day, in the first, and at noon. */
async function sendAroundMidnights(world, shop) {
  const data = { trackingNumber: "SL-1", status: "in_transit" };
  for (const time of MIDNIGHTS.flatMap((midnight) => [midnight - 1, midnight, midnight + 12 * HOUR])) {
    moveTo(world, time);
    const to = (name) => `${name}+${time}@example.com`;
    await world.send(to("ann"), { cc: [to("invalid"), to("complaint")] });
    await world.send(to("full"), { template: "shipment-status", data });
    await world.send(to("later"), { sendAt: iso(time + 30 * DAY) });
    await world.post(`/messages/${(await shop.send(to("gone"))).body.id}/close`);
    if (time % MINUTE !== 0) continue;
    await world.dispatch();
    world.clock.advance(10 * MINUTE);
    await world.reconcile();
  }
  world.clock.advance(HOUR);
}

test("every number equals the rows behind its link, across a change of clocks at an offset of 45 minutes", async () => {
  const world = await worldForTest({ settings: { apps: { shop: null } } });
  await sendAroundMidnights(world, await asApp(world, "shop"));
  const range = `since=2026-04-03&until=2026-04-07&timeZone=${ZONE}`;
  const groupings = ["day", "template,provider", "app,day", "stream"];
  const reports = () => Promise.all(groupings.map((by) => report(world, `${range}&by=${by}`)));
  const fromRows = await reports();
  await keepCounts(world.ctx, { until: world.clock.now() + DAY });
  expect(await world.rows("select * from stale_periods")).toEqual([]);
  expect(await reports()).toEqual(fromRows);

  const each = {
    total: 6,
    sent: 4,
    delivered: 2,
    bounced: 1,
    refused: 1,
    complaints: 1,
    needsReview: 1,
    waiting: 1,
    closed: 1,
  };
  const times = (count) => Object.fromEntries(COLUMN_NAMES.map((name) => [name, each[name] * count]));
  expect(fromRows[0].items).toEqual(
    [1, 3, 3, 2].map((count, index) => ({ day: `2026-04-0${3 + index}`, ...times(count) })),
  );
  for (const volume of fromRows) {
    expect(volume.totals).toEqual(times(9));
    for (const row of volume.items) {
      for (const name of COLUMN_NAMES) {
        const link = rowsBehind({ filter: {}, timeZone: ZONE }, volume, row, name);
        expect((await world.get(`${link}&perAddress=true&limit=500`)).body.items.length, link).toBe(row[name]);
      }
    }
  }

  const [midnight] = MIDNIGHTS;
  const totalOf = async (since, until) => (await report(world, `since=${iso(since)}&until=${iso(until)}`)).totals.total;
  expect([
    await totalOf(midnight - 1, midnight),
    await totalOf(midnight - 1, midnight + 1),
    await totalOf(0, Date.UTC(9999, 11)),
  ]).toEqual([6, 12, 54]);
  expect([await totalOf(midnight - 1, midnight - 1), await totalOf(midnight + 1, midnight + 12 * HOUR)]).toEqual([
    0, 0,
  ]);
});

test.each([false, true])("filters, a bound key and the CSV give the same counts (embedded: %s)", async (embedded) => {
  const world = await worldForTest({ embedded, settings: { apps: { shop: null } } });
  const shop = await asApp(world, "shop");
  await world.sendMany(2);
  await shop.send("ann@example.com");
  await world.dispatch();
  expect((await report(shop, "by=app")).items).toMatchObject([{ app: "shop", total: 1 }]);
  expect((await report(shop, "app=default")).items).toEqual([]);
  expect((await report(world, "app=default&provider=main&stream=shipment")).totals.sent).toBe(2);
  expect(await report(world, "by=app,template&format=csv")).toBe(
    "app,template,total,sent,delivered,bounced,refused,complaints,needsReview,waiting,closed\ndefault,,2,2,0,0,0,0,0,0,0\nshop,,1,1,0,0,0,0,0,0,0\n",
  );
});

test("it says where a provider never reports delivery, and where retention has been", async () => {
  const world = await worldForTest({
    fakes: { main: {}, relay: { type: "smtp" } },
    settings: { streams: { offers: { providers: ["relay"] } } },
  });
  await world.send("ann@example.com");
  await world.sendMany(3, "reader", { stream: "offers" });
  await world.dispatch();
  world.clock.advance(MINUTE);
  await world.reconcile();
  const volume = await report(world, "by=stream");
  expect(volume).toMatchObject({ unreported: [{ stream: "offers", provider: "relay", sent: 3 }], removedBefore: null });
  expect([...volume.items, volume.totals].map((row) => rateOf(row, "delivered", volume))).toEqual([undefined, 1, 1]);
  expect((await report(world, "since=2025-01-01")).removedBefore).toBe(iso(world.clock.now() - 90 * DAY));
});

test("a question that cannot be answered names its field", async () => {
  const world = await worldForTest();
  for (const query of [
    "by=day,app,stream",
    "by=day,day",
    "timeZone=Mars",
    "since=2026-02-30",
    "since=2030-01-01",
    "until=0001-01-01",
    "steam=a",
  ])
    expect(await report(world, query), query).toMatchObject({ code: "invalid_field", field: query.split("=")[0] });
});

test("the count of a list's addresses does not stop where that of its messages does", async () => {
  const world = await worldForTest();
  const cc = Array.from({ length: 49 }, (_, index) => `copy${index}@example.com`);
  await world.sendMany(201, "person", { cc });
  const counted = async () => (await world.get("/message-counts?stream=shipment")).body;
  const exact = { addressesByState: { pending_delivery: 10_050 }, atLeast: [] };
  expect(await counted()).toMatchObject(exact);
  world.clock.advance(HOUR);
  await keepCounts(world.ctx, world.limits());
  expect(await counted()).toMatchObject(exact);
});
