import { setTimeout as sleep } from "node:timers/promises";
import { now, report, until } from "../rig/measure";
import { startWorker } from "../rig/product";
import { queuedLedger, type Rig, settingsFor, untilSent } from "../rig/rig";

const WAITING = 2000;
const SENT_BEFORE = 500;
const CONCURRENCY = 64;

/** The provider fails while the worker is at full speed. */
export async function outage(rig: Rig): Promise<void> {
  const { provider } = rig;
  const ledger = await queuedLedger(rig, SENT_BEFORE + WAITING);
  await provider.begin({ latencyMs: 20 });
  const worker = await startWorker(ledger.url, settingsFor(rig, { concurrency: CONCURRENCY }));
  await until("full speed", async () => (await provider.tally()).requests >= SENT_BEFORE, { everyMs: 2 });
  const before = await provider.change({ latencyMs: 20, failing: 1 });
  await sleep(60_000);
  const during = (await provider.change({ latencyMs: 20 })).requests - before.requests;
  const recoveredAt = now();
  await untilSent(rig, ledger, SENT_BEFORE + WAITING);
  const figure = `${during} requests in the 60 s; all went out by themselves ${((now() - recoveredAt) / 1000).toFixed(1)} s after it`;
  report("an outage with 2,000 waiting", figure, `${CONCURRENCY} in flight plus 30`, during <= CONCURRENCY + 30);
  await worker.stop();
  await ledger.drop();
}
