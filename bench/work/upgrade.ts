import { DAY } from "@/lib/base/clock";
import { importFromRelease, rootOf } from "@/test/compatibility/release";
import { copySample } from "../rig/large-ledger";
import { now, report, whole } from "../rig/measure";
import { startServer } from "../rig/product";
import { createDatabase, type Ledger, type Rig, settingsFor } from "../rig/rig";

const SIZE = Number(process.env.UPGRADE_SIZE ?? 1_000_000);
const SPREAD = { size: SIZE, spanDays: 30, contentDays: 7 };
const MOST_SECONDS = 600;

async function ledgerOfLastRelease(rig: Rig): Promise<Ledger> {
  const ledger = await createDatabase(rig);
  process.env.SENDLEDGER_PACKAGE_ROOT = rootOf("0.2.0");
  const { SAMPLE_MS, writeSample } = await importFromRelease("0.2.0", 'export * from "@/bench/rig/sample-ledger";');
  await writeSample(ledger.url, Date.now() - SPREAD.spanDays * DAY - SAMPLE_MS);
  delete process.env.SENDLEDGER_PACKAGE_ROOT;
  await copySample(ledger, SPREAD);
  await ledger.sql`checkpoint`;
  return ledger;
}

/** The time for which an upgrade keeps the service stopped. */
export async function upgrade(rig: Rig): Promise<void> {
  const ledger = await ledgerOfLastRelease(rig);
  const start = now();
  const server = await startServer(ledger.url, settingsFor(rig));
  const seconds = (now() - start) / 1000;
  report(
    `upgrade ${whole(SIZE)} messages of 0.2.0`,
    `serving after ${whole(seconds)} s`,
    `${MOST_SECONDS} s`,
    seconds < MOST_SECONDS,
  );
  await server.stop();
  await ledger.drop();
}
