import { median, repeat, until, whole } from "../rig/measure";
import { startWorker } from "../rig/product";
import { type Ledger, queuedLedger, type Rig, settingsFor } from "../rig/rig";
import { onCopy } from "./drain";

const WAITING = 12_000;
/** Fewer than wait, or the last retries' backoff would be timed too. */
const TIMED = 10_000;
const SHARES = [0, 0.01, 0.05];
const ROUNDS = 3;

async function acceptedRate(rig: Rig, ledger: Ledger, failing: number): Promise<number> {
  await rig.provider.begin({ latencyMs: 20, failing });
  const worker = await startWorker(ledger.url, settingsFor(rig));
  await until("the acceptances", async () => (await rig.provider.tally()).accepted >= TIMED);
  const { accepted, firstAt, lastAcceptedAt } = await rig.provider.tally();
  await worker.stop();
  return (accepted * 1000) / (lastAcceptedAt - firstAt);
}

/** A backlog at a provider that gives a 503 now and then. */
export async function flaky(rig: Rig): Promise<void> {
  const ledger = await queuedLedger(rig, WAITING);
  await ledger.sql`vacuum analyze`;
  for (const share of SHARES) {
    const rates = await repeat(ROUNDS, () => onCopy(rig, ledger, (_, copy) => acceptedRate(rig, copy, share)));
    console.log(`        ${share * 100}% of requests get a 503: ${whole(median(rates))} accepted a second`);
  }
  await ledger.drop();
}
