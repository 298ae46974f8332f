import { fileURLToPath } from "node:url";
import { Logger, makeWorkerUtils } from "graphile-worker";
import { realMail } from "@/test/support/real-mail";
import { median, now, rateOf, repeat, report, until, whole } from "../rig/measure";
import { expectStatus, startNode, startServer, startWorker } from "../rig/product";
import { createDatabase, type Ledger, notice, queuedLedger, type Rig, settingsFor, untilSent } from "../rig/rig";

export const DRAIN_COUNT = 20_000;
/** Of real mail, as many as one request may hold. */
const BATCH = 100;

/** Messages a second, from the provider's first request until the ledger holds the last result. */
export async function drainRate(rig: Rig, ledger: Ledger, main = {}): Promise<number> {
  await rig.provider.begin({ latencyMs: 20 });
  const worker = await startWorker(ledger.url, settingsFor(rig, main));
  await untilSent(rig, ledger, DRAIN_COUNT);
  const endedAt = now();
  await worker.stop();
  const { accepted, firstAt } = await rig.provider.tally();
  if (accepted !== DRAIN_COUNT) throw new Error(`${accepted} mails were sent for ${DRAIN_COUNT} messages.`);
  return (DRAIN_COUNT * 1000) / (endedAt - firstAt);
}

async function queuedJobs(rig: Rig, mail: (number: number) => object, count = DRAIN_COUNT): Promise<Ledger> {
  const database = await createDatabase(rig);
  const utils = await makeWorkerUtils({ connectionString: database.url, logger: new Logger(() => () => undefined) });
  await utils.migrate();
  await repeat(count / BATCH, (batch) =>
    utils.addJobs(
      Array.from({ length: BATCH }, (_, index) => ({ identifier: "send", payload: mail(batch * BATCH + index) })),
    ),
  );
  await utils.release();
  await database.sql`create table attempts (job_id bigint, number int, started_at timestamptz default now(), status int, body text, primary key (job_id, number))`;
  return database;
}

interface PeerRun {
  count?: number;
  /** The provider's limit, which the peer is told. Its replies then take as long as a real one's. */
  perSecond?: number;
}

async function peerRate(
  { provider }: Rig,
  { url, sql }: Ledger,
  { count = DRAIN_COUNT, perSecond }: PeerRun = {},
): Promise<number> {
  await provider.begin(perSecond ? { latencyMs: 275, limit: { perSecond, burst: perSecond } } : { latencyMs: 20 });
  const script = fileURLToPath(new URL("../rig/peer-process.ts", import.meta.url));
  const peer = await startNode(
    [...process.execArgv, script],
    { DATABASE_URL: url, PROVIDER_URL: provider.url, PER_SECOND: String(perSecond ?? "") },
    "peer started",
  );
  await until("the peer's acceptances", async () => (await provider.tally()).accepted >= count);
  await until(
    "the peer's results",
    async () => (await sql`select from attempts where status is null limit 1`).length === 0,
    { everyMs: 5 },
  );
  const endedAt = now();
  await peer.stop("SIGKILL");
  return (count * 1000) / (endedAt - (await provider.tally()).firstAt);
}

/** How long the peer takes over real mail at a provider with a limit. */
export async function peerSeconds(rig: Rig, count: number, perSecond: number): Promise<number> {
  const jobs = await queuedJobs(rig, realMail, count);
  return count / (await peerRate(rig, jobs, { count, perSecond }).finally(jobs.drop));
}

export async function onCopy<T>(
  rig: Rig,
  template: Ledger,
  measure: (rig: Rig, copy: Ledger) => Promise<T>,
): Promise<T> {
  const copy = await createDatabase(rig, template);
  return measure(rig, copy).finally(copy.drop);
}

const spread = (values: number[], show: (value: number) => string): string =>
  `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;
const times = (ratio: number): string => `${ratio.toFixed(2)}x`;

/** Each run of ours stands between two of the peer's and is held against their mean, since the machine's speed drifts. */
async function race(rig: Rig, ledger: Ledger, jobs: Ledger, rounds: number, main = {}) {
  for (const { sql } of [ledger, jobs]) await sql`vacuum analyze`;
  const peer = [await onCopy(rig, jobs, peerRate)];
  const ours = await repeat(rounds, async () => {
    const rate = await onCopy(rig, ledger, (_, copy) => drainRate(rig, copy, main));
    peer.push(await onCopy(rig, jobs, peerRate));
    return rate;
  });
  const ratios = ours.map((rate, round) => (2 * rate) / ((peer[round] ?? 0) + (peer[round + 1] ?? 0)));
  const figure = `${spread(ours, whole)} a second against graphile-worker's ${spread(peer, whole)}: ${spread(ratios, times)}`;
  return { ratio: median(ratios), figure };
}

export async function drain(rig: Rig): Promise<void> {
  const [ledger, jobs] = [await queuedLedger(rig, DRAIN_COUNT), await queuedJobs(rig, notice)];
  console.log(`        drain 20,000 singly: ${(await race(rig, ledger, jobs, 3)).figure}`);
  const { ratio, figure } = await race(rig, ledger, jobs, 3, { type: "resend", ratePerSecond: 100 });
  report(
    "drain 20,000 in batches, at 100 requests a second (the peer sends one mail a request, with no limit)",
    figure,
    "2x",
    ratio >= 2,
  );
  for (const { drop } of [ledger, jobs]) await drop();
}

export async function realDrain(rig: Rig): Promise<void> {
  const ledger = await createDatabase(rig);
  const server = await startServer(ledger.url, settingsFor(rig));
  await rateOf(DRAIN_COUNT / BATCH, 2, (batch) => {
    const numbers = Array.from({ length: BATCH }, (_, index) => batch * BATCH + index);
    const messages = numbers.map((number) => ({ idempotencyKey: `real-${number}`, ...realMail(number) }));
    return expectStatus(200, server.call("POST", "/messages/batch", { messages }));
  });
  await server.stop();
  const jobs = await queuedJobs(rig, realMail);
  console.log(`        drain 20,000 of 40 KB: ${(await race(rig, ledger, jobs, 3)).figure}`);
  for (const { drop } of [ledger, jobs]) await drop();
}
