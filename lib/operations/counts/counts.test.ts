import { readFileSync } from "node:fs";
import path from "node:path";
import { sql, TransactionRollbackError } from "drizzle-orm";
import { expect, test } from "vitest";
import { query } from "@/db/database";
import { parseAddress } from "@/lib/base/address";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { FATES } from "@/lib/intake/messages/fates";
import { filterCondition, filterFields } from "@/lib/intake/messages/filter";
import { listMessages } from "@/lib/intake/messages/list";
import { transact } from "@/lib/ledger/context";
import { periodOf, readStalePeriods } from "@/lib/ledger/counts/periods";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { listCanaries } from "@/lib/reports/canaries";
import { CHART_NAMES, readChart } from "@/lib/reports/charts";
import { countMessages } from "@/lib/reports/counts";
import { readDomains } from "@/lib/reports/domains";
import { listDuplicates } from "@/lib/reports/duplicates";
import { readSignals } from "@/lib/reports/signals";
import { KEPT, settingsFor } from "@/test/stored-data/kept";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { keepCounts } from "./keep";

const SETTINGS = {
  apps: { shop: null },
  streams: { shipment: { retry: { attempts: 2 }, canary: { percent: 40, retry: { attempts: 1 } } } },
  retention: { content: "2d", records: "5d" },
};

const keep = (world) => keepCounts(world.ctx, world.limits());

async function numbers(ctx, window) {
  return {
    signals: await readSignals(ctx, window),
    domains: await readDomains(ctx, { window, limit: 100 }),
    canaries: await listCanaries(ctx, window),
    charts: await Promise.all(CHART_NAMES.map(async (name) => [name, await readChart(ctx, name, window)])),
  };
}

/** The same reads in a ledger with no counts at all. */
async function numbersFromRows(world, window) {
  let found: unknown;
  await transact(world.ctx, async (tx) => {
    for (const table of [
      "message_counts",
      "domain_counts",
      "domain_days",
      "domain_weeks",
      "tallies",
      "content_repeats",
    ])
      await tx.db.execute(sql.raw(`delete from ${table}`));
    await tx.db.execute(sql`insert into stale_periods (period) select period_of(id) from messages union select period_of(id) from suppressions
      union select period_of(started_at) from attempts union select period_of(id) from key_repeats union select period_of(id) from verifications`);
    await tx.db.execute(sql`insert into uncompared select id from messages`);
    found = await numbers(tx, window);
    throw new TransactionRollbackError();
  }).catch((error) => expect(error).toBeInstanceOf(TransactionRollbackError));
  return found;
}

const rowsOf = (ctx, filter) =>
  query<{ id: string; state: string }>(
    ctx.db,
    sql`select coalesce(copy_of, id) as id, state from deliveries where ${filterCondition(ctx, filter) ?? sql`true`} order by 1 desc`,
  );

async function expectLinksToHold({ ctx }, window) {
  const { since: start, terminalFailuresByStatusClass, reviewShare, duplicateKeys } = await readSignals(ctx, window);
  const since = Date.parse(start);
  const behind = async (filter) => (await rowsOf(ctx, { ...filter, since })).length;
  expect([reviewShare.total, reviewShare.needsReview]).toEqual([
    await behind({}),
    await behind({ state: ["needs_review"] }),
  ]);
  for (const [statusClass, count] of Object.entries(terminalFailuresByStatusClass))
    expect(count, statusClass).toBe(await behind({ statusClass: [statusClass] }));
  for (const item of (await readDomains(ctx, { window, limit: 100 })).items) {
    const { domain } = item;
    expect(item.messages, domain).toBe(await behind({ domain }));
    for (const fate of FATES) expect(item[fate], `${domain} ${fate}`).toBe(await behind({ domain, fate: [fate] }));
  }
  const [{ repeats }] = await query(
    ctx.db,
    sql`select (count(*) - count(distinct content_hash))::int as repeats from messages where created_at >= ${start}::timestamptz`,
  );
  const suspected = await listDuplicates(ctx, { kind: "suspected", window, limit: 500 });
  expect([duplicateKeys.suspected, suspected.items.length]).toEqual([repeats, repeats]);
}

async function expectFiltersToHold(ctx, filters) {
  for (const filter of filters) {
    const rows = await rowsOf(ctx, filter);
    const listed = [];
    for (let cursor: string; cursor !== null; ) {
      const page = await listMessages(ctx, { ...filter, limit: 15, cursor });
      listed.push(...page.items.map(({ id }) => id));
      cursor = page.nextCursor;
    }
    expect(listed, JSON.stringify(filter)).toEqual([...new Set(rows.map(({ id }) => id))]);
    const { total, byState, addressesByState } = await countMessages(ctx, filter);
    expect(total, JSON.stringify(filter)).toBe(listed.length);
    for (const [state, count] of Object.entries(byState)) {
      const ids = rows.filter((row) => row.state === state).map(({ id }) => id);
      expect([count, addressesByState[state]], `${JSON.stringify(filter)} ${state}`).toEqual([
        new Set(ids).size,
        ids.length,
      ]);
    }
  }
}

/** Half an hour's mail of every kind. `round` keeps its addresses apart, but for one that gets the same mail each time. */
async function traffic(world, round) {
  const mail = {};
  for (const name of ["fine", "silent", "invalid", "full", "malformed", "throttled", "complaint"])
    mail[name] = await world.send(
      `${name}+${round}@${name.length % 2 ? "odd" : "even"}.example`,
      {},
      `${name}-${round}`,
    );
  await world.send(`fine+${round}@even.example`, {}, `fine-${round}`);
  await world.send("daily@even.example", { accountId: `daily-${round}` });
  const { key } = (await world.post("/api-keys", { name: `shop-${round}`, app: "shop", scopes: ["send"] })).body;
  const shared = {
    stream: "shipment",
    subject: "Receipt",
    text: "Paid.",
    to: `first+${round}@odd.example`,
    cc: [`cc+${round}@odd.example`, `cc@own${round}.example`],
  };
  const headers = { authorization: `Bearer ${key}`, "idempotency-key": `shared-${round}` };
  expect((await world.post("/messages", shared, headers)).status).toBe(202);
  mail.signUp = await world.verify(`silent+new${round}@odd.example`);
  await world.verify(`malformed+new${round}@odd.example`);
  await world.drain(MINUTE);
  world.clock.advance(MINUTE);
  await world.reconcile();
  return mail;
}

async function busyWorld() {
  const world = await worldForTest({ settings: SETTINGS, fakes: { main: { type: "mailgun" } } });
  const start = world.clock.now();
  const rounds = [];
  for (const [round, gap] of [10 * MINUTE, 3 * HOUR, DAY, HOUR].entries()) {
    rounds.push(await traffic(world, round));
    world.clock.advance(gap);
  }
  return { world, rounds, start };
}

test("every number equals its rows while old mail changes, before the pass and after it", async () => {
  const { world, rounds, start } = await busyWorld();
  const [first, , , fourth] = rounds;
  const post = async (route, body = {}) => expect((await world.post(route, body)).status, route).toBeLessThan(300);
  const publish = async (to, event) => {
    world.fake.publish(to, event);
    world.clock.advance(MINUTE);
    await world.reconcile();
  };
  const changes = {
    "the first counts": async () => undefined,
    "a late deferral": () => publish("silent+1@even.example", { kind: "deferred" }),
    "a late complaint": () => publish("fine+2@even.example", { kind: "complained" }),
    "a retry": async () => {
      await post(`/messages/${fourth.malformed.id}/retry`);
      await world.drain(MINUTE);
    },
    "a dismissal": () => post(`/messages/${first.full.id}/close`),
    "a new link for an old sign-up": async () => {
      await post(`/verifications/${fourth.signUp.id}/resend`);
      world.clock.advance(HOUR);
      await keep(world);
      await world.drain(MINUTE);
    },
    "a late click": () => post("/verifications/confirm", { token: world.tokenSentTo("silent+new3@odd.example") }),
    "an erasure between two repeats": () => post("/erasures", { accountId: "daily-1" }),
    "an erasure that a copy outlives": () => post("/erasures", { address: "first+2@odd.example" }),
    retention: async () => {
      world.clock.advance(start + 5 * DAY + HOUR - world.clock.now());
      expect((await enforceRetention(world.ctx, world.limits())).messages).toBeGreaterThan(5);
    },
  };
  let last: unknown;
  for (const [name, change] of Object.entries(changes)) {
    await change();
    world.clock.advance(30 * MINUTE);
    const expected = await numbersFromRows(world, 30 * DAY);
    expect(await numbers(world.ctx, 30 * DAY), `${name}, while stale`).toEqual(expected);
    await keep(world);
    expect(await readStalePeriods(world.ctx)).toEqual([]);
    expect(await numbers(world.ctx, 30 * DAY), `${name}, counted`).toEqual(expected);
    const { signals, domains, charts } = expected;
    const shown = [
      signals.reviewShare,
      domains.items,
      charts.map(([, { points }]) => points.filter(({ values }) => Object.keys(values).length)),
    ];
    expect(shown, `${name} changed nothing`).not.toEqual(last);
    last = shown;
  }
  await expectLinksToHold(world, 30 * DAY);
});

test("windows and filters that cut a period give exactly their rows, with some periods stale", async () => {
  const { world, rounds, start } = await busyWorld();
  await world.send("late@odd.example");
  world.clock.advance(HOUR);
  await keep(world);
  await world.post(`/messages/${rounds[2].full.id}/close`, {});
  await world.send("later@odd.example", { sendAt: iso(world.clock.now() + DAY) });
  await world.send("daily@even.example");
  const since = start + 5 * MINUTE;
  for (const window of [2 * HOUR, DAY, world.clock.now() - since, world.clock.now() - start - HOUR]) {
    expect(await numbers(world.ctx, window)).toEqual(await numbersFromRows(world, window));
    await expectLinksToHold(world, window);
  }
  const filters = [
    {},
    { since },
    { until: since, stream: "shipment" },
    { changedSince: since },
    { app: "shop" },
    { canary: true },
    { due: true },
    { due: false },
    { provider: "nobody" },
    { state: ["closed", "needs_review"], statusClass: ["4xx", "bounce"] },
    { reason: ["invalid_recipient"] },
    { domain: "odd.example" },
    { domain: "own1.example" },
    { domain: "odd.example", stream: "verification" },
    { domain: "even.example", fate: ["refused", "delivered"], since },
    ...FATES.map((fate) => ({ fate: [fate] })),
    { template: "verification" },
    { without: ["template"] },
    { possibleDuplicate: true },
    { sent: false },
    { accountId: "daily-1" },
    { idempotencyKey: "fine-1" },
    { reference: "none" },
    { tag: "kind:none" },
    { to: parseAddress("daily@even.example") },
    { sender: parseAddress("nobody@odd.example") },
    { senderDomain: "odd.example" },
    { senderHeld: true },
    { heldUpBy: "main" },
    { inDoubt: true },
    { inDoubt: false },
  ];
  expect(new Set(filters.flatMap(Object.keys)), "every filter is tried").toEqual(new Set(Object.keys(filterFields)));
  await expectFiltersToHold(world.ctx, filters);
  const ofTheShop = { ...world.ctx, actor: { ...world.ctx.actor, app: "shop" } };
  await expectFiltersToHold(ofTheShop, [{}, { domain: "odd.example" }, { domain: "even.example" }]);
});

test("a change that commits while its period is being counted is not lost", async () => {
  const world = await worldForTest();
  const [one, other] = await world.sendMany(2);
  world.clock.advance(HOUR);
  await transact(world.ctx, async (tx) => {
    await tx.db.execute(sql`update deliveries set state = 'needs_review', reason = 'expired' where id = ${one.id}`);
    expect(await keep(world)).toMatchObject({ periods: 1 });
  });
  expect((await readSignals(world.ctx, DAY)).reviewShare).toMatchObject({ needsReview: 1, total: 2 });
  expect(await readStalePeriods(world.ctx)).toEqual([periodOf(Date.parse(other.createdAt))]);
});

test("a counted period is not read from its rows, and an erased domain leaves the counts", async () => {
  const world = await worldForTest();
  await world.sendMany(3);
  await world.send("me@my-own-name.example");
  world.clock.advance(HOUR);
  await keep(world);
  await world.post("/erasures", { address: "me@my-own-name.example" });
  await keep(world);
  expect(
    await world.rows(
      "select domain from domain_weeks union select domain from domain_days union select domain from domain_counts",
    ),
  ).toEqual([{ domain: "example.com" }]);
  await world.rows("update message_counts set messages = 7");
  expect((await readSignals(world.ctx, DAY)).reviewShare.total).toBe(7);
});

test("a ledger of 0.1.0 is exact before its history is counted, and after", async () => {
  const folder = path.join(KEPT, "0.1.0");
  const world = await worldForTest({
    backup: path.join(folder, "ledger.backup"),
    settings: settingsFor(await receiverForTest()),
  });
  world.clock.advance(JSON.parse(readFileSync(path.join(folder, "facts.json"), "utf8")).now + HOUR - world.clock.now());
  for (const step of [async () => undefined, keepCounts]) {
    await step(world.ctx, world.limits());
    expect(await numbers(world.ctx, 30 * DAY)).toEqual(await numbersFromRows(world, 30 * DAY));
    await expectLinksToHold(world, 30 * DAY);
  }
  expect((await readDomains(world.ctx, { window: 30 * DAY, limit: 100 })).domains).toBeGreaterThan(0);
});
