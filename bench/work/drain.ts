import { fileURLToPath } from "node:url";
import { Logger, makeWorkerUtils } from "graphile-worker";
import { median, now, repeat, report, until, whole } from "../rig/measure";
import { startNode, startWorker } from "../rig/product";
import { createDatabase, type Ledger, notice, queuedLedger, type Rig, settingsFor, untilSent } from "../rig/rig";

export const DRAIN_COUNT = 20_000;

/** Messages a second, from the provider's first request until the ledger holds the last result. */
export async function drainRate(rig: Rig, ledger: Ledger): Promise<number> {
  await rig.provider.begin({ latencyMs: 20 });
  const worker = await startWorker(ledger.url, settingsFor(rig));
  await untilSent(rig, ledger, DRAIN_COUNT);
  const endedAt = now();
  await worker.stop();
  const { requests, firstAt } = await rig.provider.tally();
  if (requests !== DRAIN_COUNT) throw new Error(`${requests} requests were made for ${DRAIN_COUNT} messages.`);
  return (DRAIN_COUNT * 1000) / (endedAt - firstAt);
}

async function queuedJobs(rig: Rig): Promise<Ledger> {
  const database = await createDatabase(rig);
  const utils = await makeWorkerUtils({ connectionString: database.url, logger: new Logger(() => () => undefined) });
  await utils.migrate();
  await utils.addJobs(
    Array.from({ length: DRAIN_COUNT }, (_, number) => ({ identifier: "send", payload: notice(number) })),
  );
  await utils.release();
  await database.sql`create table attempts (job_id bigint, number int, started_at timestamptz default now(), status int, body text, primary key (job_id, number))`;
  return database;
}

async function peerRate({ provider }: Rig, { url, sql }: Ledger): Promise<number> {
  await provider.begin({ latencyMs: 20 });
  const script = fileURLToPath(new URL("../rig/peer-process.ts", import.meta.url));
  const peer = await startNode(
    [...process.execArgv, script],
    { DATABASE_URL: url, PROVIDER_URL: provider.url },
    "peer started",
  );
  await until("the peer's acceptances", async () => (await provider.tally()).accepted >= DRAIN_COUNT);
  await until(
    "the peer's results",
    async () => (await sql`select from attempts where status is null limit 1`).length === 0,
    { everyMs: 5 },
  );
  const endedAt = now();
  await peer.stop("SIGKILL");
  return (DRAIN_COUNT * 1000) / (endedAt - (await provider.tally()).firstAt);
}

export async function onCopy<T>(
  rig: Rig,
  template: Ledger,
  measure: (rig: Rig, copy: Ledger) => Promise<T>,
): Promise<T> {
  const copy = await createDatabase(rig, template);
  return measure(rig, copy).finally(copy.drop);
}

export async function drain(rig: Rig): Promise<void> {
  const [ledger, jobs] = [await queuedLedger(rig, DRAIN_COUNT), await queuedJobs(rig)];
  for (const { sql } of [ledger, jobs]) await sql`vacuum analyze`;
  // In turns, so that a noisy minute falls on both.
  const runs = await repeat(3, async () => ({
    ours: await onCopy(rig, ledger, drainRate),
    peer: await onCopy(rig, jobs, peerRate),
  }));
  const [ours, peer] = [runs.map((run) => run.ours), runs.map((run) => run.peer)];
  const ratio = median(ours) / median(peer);
  const describe = (rates: number[]): string => `${whole(median(rates))}/s (${rates.map(whole).join("; ")})`;
  report(
    "drain 20,000",
    `${describe(ours)} against graphile-worker's ${describe(peer)}: ${ratio.toFixed(2)}x`,
    "2x",
    ratio >= 2,
  );
  for (const { drop } of [ledger, jobs]) await drop();
}
