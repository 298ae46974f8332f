import { setTimeout as sleep } from "node:timers/promises";
import { DAY, SECOND } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import { FATES } from "@/lib/intake/messages/fates";
import { CHART_NAMES } from "@/lib/reports/charts";
import { DUPLICATE_KINDS } from "@/lib/reports/duplicates";
import { STAGES } from "@/lib/reports/pending-age";
import { CONTENT_DAYS, LARGE_SIZE, largeLedger, SPAN_DAYS } from "../rig/large-ledger";
import { median, now, repeat, report, whole } from "../rig/measure";
import { expectStatus, type Server, startServer, startWorker } from "../rig/product";
import { enqueue, type Ledger, queuedLedger, type Rig, settingsFor } from "../rig/rig";
import { STREAMS } from "../rig/sample-ledger";
import { DRAIN_COUNT, drainRate, onCopy } from "./drain";
import { measureExport, measureReports } from "./reports";

const WINDOWS = ["15m", "1h", "6h", "24h", "7d", "30d"];

/** Every read that a page makes, as a path or as the text of a search. */
export async function pageReads({ sql }: Ledger): Promise<string[]> {
  const [{ id, address_hash } = {}] =
    await sql`select id, address_hash from deliveries where attempt_count > 1 order by id desc limit 1`;
  const byWindow = (window: string): string[] => [
    ...["signals", "domains", "canaries", "observed-suppressions", ...CHART_NAMES.map((name) => `charts/${name}`)].map(
      (route) => `/${route}?window=${window}`,
    ),
    ...DUPLICATE_KINDS.map((kind) => `/duplicates?kind=${kind}&window=${window}`),
  ];
  const dayAgo = new Date(Date.now() - DAY).toISOString();
  const first = new Date(Date.now() - SPAN_DAYS * DAY).toISOString();
  const filters = [
    "",
    "state=needs_review",
    "state=closed",
    "reason=attempts_exhausted",
    "reason=expired",
    "statusClass=5xx",
    "stream=verification",
    "template=delivery-window",
    "provider=relay",
    "canary=true",
    "app=default",
    "app=another",
    "due=true",
    "heldUpBy=main",
    "heldUpBy=main&due=true&senderHeld=true",
    `since=${dayAgo}`,
    `until=${dayAgo}&stream=shipment`,
    `changedSince=${dayAgo}`,
    `state=needs_review&reason=attempts_exhausted&statusClass=5xx&changedSince=${dayAgo}`,
    ...["large1", "small1", "small30", "small1000", "none"].map((name) => `domain=${name}.example&since=${first}`),
    ...FATES.flatMap((fate) => [`fate=${fate}`, `fate=${fate}&domain=small30.example&since=${first}`]),
    "domain=small30.example&stream=verification",
    "tag=kind:none",
    "reference=order-7",
    "possibleDuplicate=true",
    "accountId=customer-7",
    "to=person7@example.com",
  ];
  return [
    ...WINDOWS.flatMap(byWindow),
    ...filters.flatMap((filter) => [`/messages?actions=true&${filter}`, `/message-counts?${filter}`]),
    ...STAGES.map((stage) => `/stuck-verifications?stage=${stage}`),
    ...["", "/timeline", "/preview"].map((part) => `/messages/${id}${part}`),
    ...["troubles", "backlog", "review-queues", "providers", "streams", "stuck-verifications/counts"].map(
      (name) => `/${name}`,
    ),
    ...["suppressions", "suppressions?reason=manual", "verifications", "audit", "webhooks"].map((name) => `/${name}`),
    ...["stuck-messages", "review-queues?app=default", "bulk-actions", "suppression-imports", "templates"].map(
      (name) => `/${name}`,
    ),
    ...["audit/actors", "audit?action=person.erase", "webhooks/endpoints", "api-keys", "users"].map(
      (name) => `/${name}`,
    ),
    ...["", "/rules", "/channels"].map((part) => `/alerts${part}`),
    `/people/${address_hash}`,
    "/api/health",
    "/api/metrics",
    "person7@exmaple.com",
    "order-7",
  ];
}

async function measurePages({ call }: Server, ledger: Ledger): Promise<void> {
  const timed: { read: string; ms: number }[] = [];
  for (const read of await pageReads(ledger)) {
    const times = await repeat(3, async () => {
      const start = now();
      await expectStatus(200, read.startsWith("/") ? call("GET", read) : call("POST", "/search", { text: read }));
      return now() - start;
    });
    timed.push({ read, ms: median(times) });
  }
  const slowest = timed.toSorted((a, b) => b.ms - a.ms);
  const shown = slowest.filter(({ ms }, index) => index < 5 || ms >= 300);
  report(
    `pages at ${whole(LARGE_SIZE)} messages over ${SPAN_DAYS} days`,
    `${timed.length} reads, median ${whole(median(timed.map(({ ms }) => ms)))} ms; slowest ${shown.map(({ read, ms }) => `${read} ${whole(ms)} ms`).join(", ")}`,
    "each under 300 ms",
    timed.every(({ ms }) => ms < 300),
  );
}

async function reportSize({ sql }: Ledger): Promise<void> {
  const tables =
    await sql`select relname, reltuples / ${LARGE_SIZE} as rows, pg_total_relation_size(oid)::float8 / ${LARGE_SIZE} as bytes
    from pg_class where relkind = 'r' and relnamespace = current_schema()::regnamespace and reltuples > 1000 order by 3 desc`;
  const parts = tables.map(({ relname, rows, bytes }) => `${relname} ${rows.toFixed(2)} rows, ${whole(bytes)} B`);
  const states = await sql`select state, count(*) from deliveries group by 1 order by 2 desc`;
  console.log(`        states: ${states.map(({ state, count }) => `${state} ${whole(Number(count))}`).join("; ")}`);
  console.log(`        a message, indexes included: ${parts.join("; ")}`);
}

/** Two million a day. */
const KEEPING_UP = 2_000_000 / (DAY / SECOND);
const RETENTION_ALONE_MS = 20 * SECOND;

/** Settings under which a fifteenth of the records, and more of the content, is past its time. */
function withBacklog(rig: Rig): Rig {
  const hours = (days: number): string => `${Math.ceil(days * 24)}h`;
  return { ...rig, retention: { content: hours(CONTENT_DAYS / 2), records: hours((SPAN_DAYS * 14) / 15) } };
}

/** How many records and contents a second go while `work` runs. */
async function removedDuring<T>(
  { sql }: Ledger,
  work: () => Promise<T>,
): Promise<{ result: T; records: number; contents: number }> {
  const olderThan = (days: number): string => firstIdAt(Date.now() - days * DAY);
  const [oldRecords, oldContents] = [olderThan(SPAN_DAYS * 0.9), olderThan(CONTENT_DAYS / 3)];
  const count = async (): Promise<{ records: number; contents: number }> => {
    const [row] = await sql`select (select count(*) from messages where id < ${oldRecords}) as records,
      (select count(*) from contents where id < ${oldContents}) as contents`;
    return { records: Number(row?.records), contents: Number(row?.contents) };
  };
  const before = await count();
  const startedAt = now();
  const result = await work();
  const seconds = (now() - startedAt) / SECOND;
  const after = await count();
  return {
    result,
    records: (before.records - after.records) / seconds,
    contents: (before.contents - after.contents) / seconds,
  };
}

async function measureDrains(rig: Rig, { call }: Server, large: Ledger): Promise<void> {
  const empty = await queuedLedger(rig, DRAIN_COUNT);
  await empty.sql`vacuum analyze`;
  let queued = 0;
  const queue = async (): Promise<void> => {
    await enqueue(call, DRAIN_COUNT, queued++ * DRAIN_COUNT);
    await large.sql`checkpoint`;
  };
  // In turns, so that a noisy minute falls on all three.
  const runs = await repeat(3, async () => {
    const bare = await onCopy(rig, empty, drainRate);
    await queue();
    const full = await drainRate(rig, large);
    await queue();
    return { bare, full, purging: await removedDuring(large, () => drainRate(withBacklog(rig), large)) };
  });
  await empty.drop();
  const of = (figure: (run: (typeof runs)[number]) => number): number => median(runs.map(figure));
  const [bare, full, purging] = [of((run) => run.bare), of((run) => run.full), of((run) => run.purging.result)];
  const compare = (work: string, rate: number, other: number, where: string): void =>
    report(
      work,
      `${whole(rate)}/s against ${whole(other)}/s ${where}: ${whole((100 * rate) / other)}%`,
      "80%",
      rate >= 0.8 * other,
    );
  compare(`drain ${whole(DRAIN_COUNT)} beside ${whole(LARGE_SIZE)}`, full, bare, "on an empty ledger");
  compare("the same while retention has a backlog", purging, full, "without");
  reportRetention(
    "during those drains",
    of((run) => run.purging.records),
    of((run) => run.purging.contents),
  );
}

function reportRetention(when: string, records: number, contents: number): void {
  const aDay = (rate: number): string => `${((rate * DAY) / SECOND / 1e6).toFixed(1)} million`;
  report(
    `retention ${when}`,
    `${aDay(records)} records and ${aDay(contents)} contents a day`,
    "2 million of each",
    Math.min(records, contents) >= KEEPING_UP,
  );
}

export async function million(rig: Rig): Promise<void> {
  const large = await largeLedger();
  await reportSize(large);
  const server = await startServer(large.url, { ...settingsFor(rig), streams: STREAMS });
  await measurePages(server, large);
  await measureReports(server);
  await measureDrains(rig, server, large);
  // After the drains, which would send its sign-ups too.
  await measureExport(server);
  await server.stop();

  const alone = await removedDuring(large, async () => {
    const worker = await startWorker(large.url, settingsFor(withBacklog(rig)));
    await sleep(RETENTION_ALONE_MS);
    await worker.stop();
  });
  reportRetention("in an idle worker", alone.records, alone.contents);
  await large.drop();
}
