import { CHART_NAMES } from "@/lib/reports/charts";
import { DUPLICATE_KINDS } from "@/lib/reports/duplicates";
import { STAGES } from "@/lib/reports/pending-age";
import { LARGE_SIZE, largeLedger, SPAN_DAYS } from "../rig/large-ledger";
import { median, now, repeat, report, whole } from "../rig/measure";
import { expectStatus, type Server, startServer } from "../rig/product";
import { enqueue, type Ledger, queuedLedger, type Rig, settingsFor } from "../rig/rig";
import { DRAIN_COUNT, drainRate, onCopy } from "./drain";

const WINDOWS = ["1h", "24h", "7d"];

/** Every read that a page makes, as a path or as the text of a search. */
async function pageReads({ sql }: Ledger): Promise<string[]> {
  const [{ id, address_hash } = {}] =
    await sql`select id, address_hash from deliveries where attempt_count > 1 limit 1`;
  const byWindow = (window: string): string[] => [
    ...["signals", "domains", "canaries", "observed-suppressions", ...CHART_NAMES.map((name) => `charts/${name}`)].map(
      (route) => `/${route}?window=${window}`,
    ),
    ...DUPLICATE_KINDS.map((kind) => `/duplicates?kind=${kind}&window=${window}`),
  ];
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
    "domain=example.org",
    "fate=deferred",
    "possibleDuplicate=true",
    "accountId=customer-7",
    "to=person7@example.com",
  ];
  return [
    ...WINDOWS.flatMap(byWindow),
    ...filters.flatMap((filter) => [`/messages?${filter}`, `/message-counts?${filter}`]),
    ...STAGES.map((stage) => `/stuck-verifications?stage=${stage}`),
    ...["", "/timeline", "/preview"].map((part) => `/messages/${id}${part}`),
    ...["troubles", "review-queues", "providers", "streams", "stuck-verifications/counts"].map((name) => `/${name}`),
    ...["suppressions", "suppressions?reason=manual", "verifications", "audit", "webhooks"].map((name) => `/${name}`),
    `/people/${address_hash}`,
    "/alerts",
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
  const shown = slowest.filter(({ ms }, index) => index < 3 || ms >= 300);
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

export async function million(rig: Rig): Promise<void> {
  const large = await largeLedger(rig);
  await reportSize(large);
  // Without a canary, its page would read nothing.
  const settings = { ...settingsFor(rig), streams: { shipment: { canary: { percent: 10, retry: { attempts: 5 } } } } };
  const server = await startServer(large.url, settings);
  await measurePages(server, large);

  const empty = await queuedLedger(rig, DRAIN_COUNT);
  await empty.sql`vacuum analyze`;
  const runs = await repeat(3, async (round) => {
    await enqueue(server.call, DRAIN_COUNT, round * DRAIN_COUNT);
    await large.sql`checkpoint`;
    return { full: await drainRate(rig, large), bare: await onCopy(rig, empty, drainRate) };
  });
  const [full, bare] = [median(runs.map((run) => run.full)), median(runs.map((run) => run.bare))];
  report(
    "drain 20,000 beside a million",
    `${whole(full)}/s against ${whole(bare)}/s on an empty ledger: ${whole((100 * full) / bare)}%`,
    "80%",
    full >= 0.8 * bare,
  );
  await server.stop();
  for (const { drop } of [large, empty]) await drop();
}
