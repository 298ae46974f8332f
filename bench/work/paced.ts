import { repeat, report } from "../rig/measure";
import { startServer, startWorker } from "../rig/product";
import { startProvider } from "../rig/provider";
import { createDatabase, enqueue, type Rig, settingsFor, untilSent } from "../rig/rig";

const COUNT = 3000;
const PER_SECOND = 100;

interface Case {
  burst: number | undefined;
  workers: number;
  configured: boolean;
}

async function measure({ serverUrl }: Rig, { burst, workers, configured }: Case): Promise<void> {
  const rig = { serverUrl, provider: await startProvider() };
  const ledger = await createDatabase(rig);
  const settings = settingsFor(rig, configured ? { ratePerSecond: PER_SECOND } : {});
  await rig.provider.begin({ latencyMs: 20, limit: { perSecond: PER_SECOND, burst } });
  // Paused until every worker is up, so that they all meet the limit together.
  const server = await startServer(ledger.url, settings);
  await server.call("POST", "/streams/shipment/pause");
  await enqueue(server.call, COUNT);
  const running = await repeat(workers, () => startWorker(ledger.url, settings));
  await server.call("POST", "/streams/shipment/resume");
  await untilSent(rig, ledger, COUNT);
  await Promise.all([server, ...running].map(({ stop }) => stop()));

  const { requests, accepted, firstAt, lastAcceptedAt } = await rig.provider.tally();
  const seconds = (lastAcceptedAt - firstAt) / 1000;
  const ratio = seconds / (COUNT / PER_SECOND);
  const refused = (100 * (requests - accepted)) / requests;
  const [mostRatio, mostRefused] = configured ? [1.05, 0.5] : [burst === 100 ? 1.2 : 1.3, 5];
  report(
    `100/s ${configured ? "configured" : "learned"}, ${burst ? `bursts of ${burst}` : "fixed window"}, ${workers} worker${workers > 1 ? "s" : ""}`,
    `${accepted} accepted in ${seconds.toFixed(1)} s, ${ratio.toFixed(2)}x the ideal 30 s, ${refused.toFixed(1)}% refused`,
    `${mostRatio}x, ${mostRefused}%`,
    ratio <= mostRatio && refused <= mostRefused,
  );
  rig.provider.stop();
  await ledger.drop();
}

const pacedWork =
  (configured: boolean) =>
  async (rig: Rig): Promise<void> => {
    for (const workers of [1, 4])
      for (const burst of [100, 10, undefined]) await measure(rig, { burst, workers, configured });
  };

export const learned = pacedWork(false);
export const configured = pacedWork(true);
