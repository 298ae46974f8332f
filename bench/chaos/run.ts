import { startFake } from "@/lib/providers/fake/server";
import { repeat, until } from "../rig/measure";
import { startServer, startWorker } from "../rig/product";
import { createDatabase } from "../rig/rig";
import { postSteadily } from "./caller";
import { type Cluster, crashDatabase, freezeWorker, killWorkers, TIMEOUT_MS } from "./faults";
import { startPgBouncer } from "./pgbouncer";
import { judge, type Verdict } from "./verdicts";

/** Slow enough that mail is still flowing when the last fault comes. */
const PER_SECOND = 70;
const SDK_TIMEOUT_MS = 10_000;

export interface Plan {
  workers: number;
  /** Each worker's, if not the default. */
  concurrency?: number;
  evidenceWindow: string;
  postsPerSecond: number;
  /** Without a number, mail is posted until the last fault is over. */
  messages?: number;
  faults: ((cluster: Cluster) => Promise<Verdict[]>)[];
}

export const FULL: Plan = {
  workers: 4,
  evidenceWindow: "30s",
  postsPerSecond: 100,
  messages: 10_000,
  faults: [
    (cluster) => killWorkers(cluster, 10, 6),
    (cluster) => freezeWorker(cluster, 40),
    (cluster) => crashDatabase(cluster, 20, SDK_TIMEOUT_MS),
    (cluster) => killWorkers(cluster, 10, 6),
  ],
};

/** Nine requests are more than one worker may have in flight, so each fault is sure to catch its worker with some. */
export const SHORT: Plan = {
  workers: 2,
  concurrency: 8,
  evidenceWindow: "5s",
  postsPerSecond: 15,
  // The killed worker's leases run out while the other's do.
  faults: [
    (cluster) => crashDatabase(cluster, 9),
    (cluster) => killWorkers(cluster, 9, 1),
    (cluster) => freezeWorker(cluster, 9),
  ],
};

export type Route = "direct" | "pgbouncer" | "batches";

/** Real workers send mail through every fault, by a provider that does not deduplicate, or else in batches. */
export async function runChaos(postgres: Cluster["postgres"], route: Route, plan: Plan): Promise<Verdict[]> {
  const ledger = await createDatabase({ serverUrl: postgres.url });
  const url = route === "pgbouncer" ? await startPgBouncer(ledger.url) : ledger.url;
  const fake = await startFake({ type: route === "batches" ? "resend" : "postmark", latencyMs: 50 });
  const settings = {
    providers: {
      main: {
        ...fake.settings,
        concurrency: plan.concurrency,
        ...(route === "batches" ? { ratePerSecond: 7, batch: PER_SECOND / 7 } : { ratePerSecond: PER_SECOND }),
      },
    },
    streams: { shipment: { retry: { timeout: `${TIMEOUT_MS}ms` }, evidenceWindow: plan.evidenceWindow } },
    reconciler: { every: "2s", requestsPerSecond: 10 },
  };
  const start: Cluster["startWorker"] = () => startWorker(url, settings);
  const server = await startServer(url, settings);
  const cluster = {
    postgres,
    ledger,
    fake,
    server,
    workers: await repeat(plan.workers, start),
    startWorker: start,
    kills: 0,
  };

  const verdicts: Verdict[] = [];
  let isOver = false;
  const meetFaults = async (): Promise<void> => {
    for (const fault of plan.faults) verdicts.push(...(await fault(cluster)));
    isOver = true;
  };
  const isEnough = (posted: number): boolean => (plan.messages ? posted >= plan.messages : isOver);
  const [acknowledged] = await Promise.all([postSteadily(server.call, plan.postsPerSecond, isEnough), meetFaults()]);
  const isOpen = ledger.sql`state in ('pending_delivery', 'sending', 'unconfirmed') and due_at < '2999-01-01'`;
  await until(
    "the queue to empty",
    async () => (await ledger.sql`select from deliveries where ${isOpen}`).length === 0,
    {
      everyMs: 1000,
    },
  );

  const crashed = [server, ...cluster.workers].filter(({ child }) => child.exitCode !== null);
  await Promise.all([server, ...cluster.workers].map(({ stop }) => stop()));
  await fake.close();
  return [
    ...verdicts,
    {
      promise: "no process ends unless it is killed",
      figure: `${cluster.kills} killed, ${crashed.length} ended by themselves${crashed.map(({ output }) => `\n${output().slice(-1000)}`)}`,
      holds: crashed.length === 0,
    },
    ...(await judge(acknowledged, fake, ledger)),
  ];
}
