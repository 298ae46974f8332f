import { startFake } from "@/lib/providers/fake/server";
import { repeat, until } from "../rig/measure";
import { startServer, startWorker } from "../rig/product";
import { createDatabase } from "../rig/rig";
import { postSteadily } from "./caller";
import { type Cluster, crashDatabase, freezeWorker, killWorkers, TIMEOUT_MS } from "./faults";
import { startPgBouncer } from "./pgbouncer";
import { judge, type Verdict } from "./verdicts";

const MESSAGES = 10_000;
const KILLS = 12;
/** Slow enough that mail is still flowing when the last fault comes. */
const PER_SECOND = 70;

/** Four workers send 10,000 messages through every fault, by a provider that does not deduplicate, or else in batches. */
export async function runChaos(
  postgres: Cluster["postgres"],
  route: "direct" | "pgbouncer" | "batches",
): Promise<Verdict[]> {
  const ledger = await createDatabase({ serverUrl: postgres.url });
  const url = route === "pgbouncer" ? await startPgBouncer(ledger.url) : ledger.url;
  const fake = await startFake({ type: route === "batches" ? "resend" : "postmark", latencyMs: 50 });
  const settings = {
    providers: {
      main: {
        ...fake.settings,
        ...(route === "batches" ? { ratePerSecond: 7, batch: PER_SECOND / 7 } : { ratePerSecond: PER_SECOND }),
      },
    },
    streams: { shipment: { retry: { timeout: `${TIMEOUT_MS}ms` }, evidenceWindow: "30s" } },
    reconciler: { every: "2s", requestsPerSecond: 10 },
  };
  const start: Cluster["startWorker"] = () => startWorker(url, settings);
  const server = await startServer(url, settings);
  const cluster = { postgres, ledger, fake, server, workers: await repeat(4, start), startWorker: start };

  const faults = async (): Promise<Verdict[]> => {
    await killWorkers(cluster, KILLS / 2);
    const verdicts = [await freezeWorker(cluster), ...(await crashDatabase(cluster))];
    await killWorkers(cluster, KILLS / 2);
    return verdicts;
  };
  const [acknowledged, verdicts] = await Promise.all([postSteadily(server.call, MESSAGES, 100_000), faults()]);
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
      figure: `${KILLS} killed, ${crashed.length} ended by themselves${crashed.map(({ output }) => `\n${output().slice(-1000)}`)}`,
      holds: crashed.length === 0,
    },
    ...(await judge(acknowledged, fake, ledger)),
  ];
}
