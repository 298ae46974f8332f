import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { median, now, percentile, rateOf, repeat, report, until, whole } from "../rig/measure";
import { expectStatus, peakMegabytes, type Server, startServer, startWorker } from "../rig/product";
import { createDatabase, notice, queuedLedger, type Rig, settingsFor } from "../rig/rig";

/** From each 202 to the first byte of its request at the provider. A request can beat its own 202, which counts as 0. */
async function waits({ provider }: Rig, answeredAt: readonly number[]): Promise<number[]> {
  await until("the timed mail", async () => Object.keys((await provider.tally()).arrivals).length >= answeredAt.length);
  const { arrivals } = await provider.tally();
  return answeredAt.map((at, number) => Math.max(0, (arrivals[`n${number}`] ?? Number.NaN) - at));
}

async function idleMedian(rig: Rig, { call }: Server, round: string): Promise<number> {
  await rig.provider.begin({ latencyMs: 20 });
  const answeredAt = await repeat(60, async (number) => {
    await sleep(70 + Math.random() * 60);
    await expectStatus(
      202,
      call("POST", "/messages", { ...notice(number), to: `n${number}@timed.example` }, `${round}-${number}`),
    );
    return now();
  });
  return median(await waits(rig, answeredAt));
}

export async function idle(rig: Rig): Promise<void> {
  const ledger = await createDatabase(rig);
  for (const together of [true, false]) {
    const server = await startServer(ledger.url, settingsFor(rig), { worker: together });
    const worker = together ? undefined : await startWorker(ledger.url, settingsFor(rig));
    const ms = await idleMedian(rig, server, String(together));
    report(
      `idle, 202 to first byte, ${together ? "one process" : "web and worker apart"}`,
      `median ${ms.toFixed(1)} ms`,
      "under 25 ms",
      ms < 25,
    );
    await Promise.all([server.stop(), worker?.stop()]);
  }
  await ledger.drop();
}

/** Signs people up until the provider has accepted this many other mails, and gives each link's wait. */
async function signUpWaits(rig: Rig, { call }: Server, others: number): Promise<number[]> {
  const answeredAt: number[] = [];
  while ((await rig.provider.tally()).accepted - answeredAt.length < others) {
    const name = `n${answeredAt.length}`;
    await expectStatus(202, call("POST", "/verifications", { accountId: name, email: `${name}@timed.example` }));
    answeredAt.push(now());
    await sleep(20);
  }
  return waits(rig, answeredAt);
}

function reportWaits(behind: string, waitsMs: number[]): void {
  const ms = percentile(waitsMs, 0.99);
  const figure = `99th percentile ${ms.toFixed(0)} ms over ${waitsMs.length} sign-ups`;
  report(`a verification behind ${behind}`, figure, "under 1 s", ms < 1000);
}

export async function priority(rig: Rig): Promise<void> {
  const backlog = 20_000;
  const ledger = await queuedLedger(rig, backlog);
  const settings = settingsFor(rig, { concurrency: 64 });
  await rig.provider.begin({ latencyMs: 20 });
  const server = await startServer(ledger.url, settings);
  const worker = await startWorker(ledger.url, settings);
  reportWaits("20,000 notices", await signUpWaits(rig, server, backlog * 0.9));
  await Promise.all([server.stop(), worker.stop()]);
  await ledger.drop();
}

export async function attachments(rig: Rig): Promise<void> {
  const backlog = 300;
  const ledger = await createDatabase(rig);
  const settings = settingsFor(rig, { type: "resend", concurrency: 64, ratePerSecond: 10_000 });
  const server = await startServer(ledger.url, settings);
  const scan = [{ filename: "scan.pdf", content: randomBytes(7_000_000).toString("base64") }];
  await rateOf(backlog, 2, (number) =>
    expectStatus(202, server.call("POST", "/messages", { ...notice(number), attachments: scan }, `large-${number}`)),
  );
  await rig.provider.begin({ latencyMs: 20 });
  const worker = await startWorker(ledger.url, settings);
  reportWaits("300 notices of 7 MB", await signUpWaits(rig, server, backlog));
  const peak = peakMegabytes(worker);
  report("a worker's memory meanwhile", `peak ${whole(peak)} MB`, "under 500 MB", peak < 500);
  await Promise.all([server.stop(), worker.stop()]);
  await ledger.drop();
}
