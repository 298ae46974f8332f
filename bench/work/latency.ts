import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { median, now, percentile, rateOf, repeat, report, until, whole } from "../rig/measure";
import { type Answer, expectStatus, peakMegabytes, type Server, startServer, startWorker } from "../rig/product";
import type { Tally } from "../rig/provider-process";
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

/** Asks for a mail to `<name>@timed.example`. */
type Ask = (server: Server, name: string) => Promise<Answer>;

const signUp: Ask = ({ call }, name) =>
  call("POST", "/verifications", { accountId: name, email: `${name}@timed.example` });

const resetPassword: Ask = ({ call }, name) => {
  const data = { link: `https://shop.example/reset?token=${randomBytes(24).toString("base64url")}` };
  return call(
    "POST",
    "/messages",
    { stream: "sign-in", to: `${name}@timed.example`, template: "password-reset", data },
    name,
  );
};

/** Asks again and again until the provider has been sent this many other mails, and gives each mail's wait. */
async function waitsBehind(rig: Rig, server: Server, others: number, ask: Ask): Promise<number[]> {
  const answeredAt: number[] = [];
  const othersIn = ({ requests, arrivals }: Tally): number => requests - Object.keys(arrivals).length;
  while (othersIn(await rig.provider.tally()) < others) {
    await expectStatus(202, ask(server, `n${answeredAt.length}`));
    answeredAt.push(now());
    await sleep(20);
  }
  return waits(rig, answeredAt);
}

function reportWaits(work: string, waitsMs: number[]): void {
  const ms = percentile(waitsMs, 0.99);
  const figure = `99th percentile ${whole(ms)} ms and longest ${whole(Math.max(...waitsMs))} ms, of ${waitsMs.length}`;
  report(work, figure, "under 1 s", ms < 1000);
}

export async function priority(rig: Rig): Promise<void> {
  const backlog = Number(process.env.BACKLOG ?? 20_000);
  const settings = settingsFor(rig, { concurrency: 64 });
  for (const [what, ask] of Object.entries({ "a verification": signUp, "a password reset": resetPassword })) {
    const ledger = await queuedLedger(rig, backlog);
    await rig.provider.begin({ latencyMs: 20 });
    const server = await startServer(ledger.url, settings);
    const worker = await startWorker(ledger.url, settings);
    reportWaits(`${what} behind ${whole(backlog)} notices`, await waitsBehind(rig, server, backlog * 0.9, ask));
    await Promise.all([server.stop(), worker.stop()]);
    await ledger.drop();
  }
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
  reportWaits("a verification behind 300 notices of 7 MB", await waitsBehind(rig, server, backlog, signUp));
  const peak = peakMegabytes(worker);
  report("a worker's memory meanwhile", `peak ${whole(peak)} MB`, "under 500 MB", peak < 500);
  await Promise.all([server.stop(), worker.stop()]);
  await ledger.drop();
}
