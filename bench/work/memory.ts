import { report, whole } from "../rig/measure";
import { peakMegabytes, startWorker } from "../rig/product";
import { queuedLedger, type Rig, settingsFor, untilSent } from "../rig/rig";

/** The most memory that a worker holds while it drains the whole queue, in MB. */
async function peakWhileDraining(rig: Rig, count: number): Promise<number> {
  const ledger = await queuedLedger(rig, count);
  await rig.provider.begin({ latencyMs: 20 });
  const worker = await startWorker(ledger.url, settingsFor(rig));
  await untilSent(rig, ledger, count);
  const peak = peakMegabytes(worker);
  await worker.stop();
  await ledger.drop();
  return peak;
}

export async function memory(rig: Rig): Promise<void> {
  const [small, large] = [await peakWhileDraining(rig, 20_000), await peakWhileDraining(rig, 200_000)];
  const figure = `peak ${whole(small)} MB with 20,000 queued, ${whole(large)} MB with 200,000`;
  report(
    "a worker's memory",
    figure,
    "under 250 MB, and within 15% of each other",
    large < 250 && large < small * 1.15,
  );
}
