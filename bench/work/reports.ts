import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { DAY, iso, SECOND } from "@/lib/base/clock";
import { LARGE_SIZE, SPAN_DAYS } from "../rig/large-ledger";
import { median, now, percentile, repeat, report, whole } from "../rig/measure";
import { API_KEY, expectStatus, peakMegabytes, type Server } from "../rig/product";

const GROUPINGS = ["day", "template", "day,template", "app,provider"];
/** Kathmandu's days begin in the middle of a period, which is then counted from its rows. */
const ZONES = { UTC: 300, "America/New_York": 1000, "Asia/Kathmandu": 1000 };
const EXPORTED = Math.min(1_000_000, LARGE_SIZE);
const SIGN_UP_GAP_MS = 50;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = now();
  await work();
  return now() - start;
}

export async function measureReports({ call }: Server): Promise<void> {
  const since = iso(Date.now() - SPAN_DAYS * DAY).slice(0, 10);
  for (const [zone, target] of Object.entries(ZONES)) {
    const times = await repeat(GROUPINGS.length, async (index) => {
      const path = `/reports?since=${since}&by=${GROUPINGS[index]}&timeZone=${zone}`;
      return median(await repeat(5, () => timed(() => expectStatus(200, call("GET", path)))));
    });
    report(
      `a report of ${whole(LARGE_SIZE)} messages over ${SPAN_DAYS} days, in ${zone}`,
      times.map((ms, index) => `by ${GROUPINGS[index]} ${whole(ms)} ms`).join("; "),
      `${whole(target)} ms`,
      Math.max(...times) <= target,
    );
  }
}

/** How long each of a steady trickle of sign-ups takes while `work` runs. */
async function signUpsDuring({ call }: Server, work: Promise<unknown>): Promise<number[]> {
  let done = false;
  const working = work.finally(() => {
    done = true;
  });
  const times: number[] = [];
  for (; !done; await sleep(SIGN_UP_GAP_MS)) {
    const accountId = crypto.randomUUID();
    times.push(
      await timed(() =>
        expectStatus(202, call("POST", "/verifications", { accountId, email: `${accountId}@example.com` })),
      ),
    );
  }
  await working;
  return times;
}

export async function measureExport(server: Server): Promise<void> {
  const usual = await signUpsDuring(server, sleep(10 * SECOND));
  const since = iso(Date.now() - (SPAN_DAYS * DAY * EXPORTED) / LARGE_SIZE);
  let [rows, earlyPeak, ms] = [0, 0, 0];
  const download = async (): Promise<void> => {
    const { body } = await request(`${server.url}/api/v1/messages/export?since=${since}`, {
      headers: { authorization: `Bearer ${API_KEY}` },
    });
    for await (const chunk of body) {
      rows += String(chunk).split("\n").length - 1;
      if (rows < EXPORTED / 4) earlyPeak = peakMegabytes(server);
    }
  };
  const during = await signUpsDuring(
    server,
    timed(download).then((took) => {
      ms = took;
    }),
  );
  const [rate, peak] = [(rows * SECOND) / ms, peakMegabytes(server)];
  report(`an export of ${whole(rows)} rows`, `${whole(rate)} rows a second`, "10,000", rate >= 10_000);
  report(
    "its peak memory",
    `${whole(peak)} MB, and ${whole(earlyPeak)} MB after a quarter`,
    "within 20% of that",
    peak <= 1.2 * earlyPeak,
  );
  const told = (times: number[]): string =>
    `median ${whole(median(times))} ms, p95 ${whole(percentile(times, 0.95))} ms`;
  report(
    "sign-ups meanwhile",
    `${told(during)}; without it ${told(usual)}`,
    "p95 within 25 ms of that",
    percentile(during, 0.95) <= percentile(usual, 0.95) + 25,
  );
}
