import { setTimeout as sleep } from "node:timers/promises";
import { median, now, percentile, repeat, report, until } from "../rig/measure";
import { expectStatus, type Server, startServer, startWorker } from "../rig/product";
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

export async function priority(rig: Rig): Promise<void> {
  const backlog = 20_000;
  const ledger = await queuedLedger(rig, backlog);
  const settings = settingsFor(rig, { concurrency: 64 });
  await rig.provider.begin({ latencyMs: 20 });
  const server = await startServer(ledger.url, settings);
  const worker = await startWorker(ledger.url, settings);
  const answeredAt: number[] = [];
  while ((await rig.provider.tally()).accepted < backlog * 0.9) {
    const name = `n${answeredAt.length}`;
    await expectStatus(202, server.call("POST", "/verifications", { accountId: name, email: `${name}@timed.example` }));
    answeredAt.push(now());
    await sleep(20);
  }
  const ms = percentile(await waits(rig, answeredAt), 0.99);
  report(
    "a verification behind 20,000 notices",
    `99th percentile ${ms.toFixed(0)} ms over ${answeredAt.length} sign-ups`,
    "under 1 s",
    ms < 1000,
  );
  await Promise.all([server.stop(), worker.stop()]);
  await ledger.drop();
}
