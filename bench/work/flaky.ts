import { median, repeat, report, until, whole } from "../rig/measure";
import { startWorker } from "../rig/product";
import { type Ledger, queuedLedger, type Rig, settingsFor } from "../rig/rig";
import { onCopy } from "./drain";

const WAITING = 10_000;
/** Fewer than wait, or the last retries' backoff would be timed too. */
const TIMED = 0.95 * WAITING;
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
  const rateWith = (failing: number): Promise<number> =>
    onCopy(rig, ledger, (_, copy) => acceptedRate(rig, copy, failing));
  const pairs = await repeat(ROUNDS, async () => ({ calm: await rateWith(0), failing: await rateWith(0.01) }));
  const share = 100 * median(pairs.map(({ calm, failing }) => failing / calm));
  report(
    "1% of requests get a 503",
    `${whole(share)}% of the ${whole(median(pairs.map(({ calm }) => calm)))} a second with none`,
    "90%",
    share >= 90,
  );
  await ledger.drop();
}
