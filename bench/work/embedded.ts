import { mkdtempSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { now, rateOf, report, until, whole } from "../rig/measure";
import { expectStatus, peakMegabytes, scratch, startServer } from "../rig/product";
import { notice, type Rig, settingsFor } from "../rig/rig";

const COUNT = Number(process.env.EMBEDDED_COUNT ?? 20_000);
const CALLERS = 16;

/** A file may go between the listing and the look at it. */
const megabytesIn = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => statSync(path.join(folder, name), { throwIfNoEntry: false })?.size ?? 0)
    .reduce((sum, size) => sum + size, 0) /
  2 ** 20;

/** One process takes each message in a request of its own, and sends meanwhile. */
export async function embedded(rig: Rig): Promise<void> {
  const folder = mkdtempSync(path.join(scratch, "data-"));
  await rig.provider.begin({ latencyMs: 20 });
  const server = await startServer("", settingsFor(rig), { worker: true, env: { SENDLEDGER_DATA_DIR: folder } });
  const empty = { disk: megabytesIn(folder), memory: peakMegabytes(server) };

  const start = now();
  await rateOf(COUNT, CALLERS, (number) =>
    expectStatus(202, server.call("POST", "/messages", notice(number), `notice-${number}`)),
  );
  await until(`${COUNT} acceptances`, async () => (await rig.provider.tally()).accepted >= COUNT);
  await until("the ledger", async () => {
    const { text } = await expectStatus(200, server.call("GET", "/messages?state=pending_delivery,sending&limit=1"));
    return JSON.parse(text).items.length === 0;
  });
  const rate = (COUNT * 1000) / (now() - start);

  const [disk, memory] = [megabytesIn(folder), peakMegabytes(server)];
  const work = `${whole(COUNT)} through the embedded database`;
  report(work, `${whole(rate)}/s taken in and sent`, "over 120, as in 0.1.0", rate > 120);
  report("its folder", `${whole(disk)} MB, from ${whole(empty.disk)} MB when empty`, "under 200 MB", disk < 200);
  report(
    "its memory",
    `peak ${whole(memory)} MB, and ${whole(empty.memory)} MB by the start`,
    "under 980 MB",
    memory < 980,
  );
  await server.stop();
}
