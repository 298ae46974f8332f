import { setTimeout as sleep } from "node:timers/promises";
import { type Fake, type FakeOptions, startFake } from "@/lib/providers/fake/server";
import { seededRandom } from "@/test/support/random";
import { realMail } from "@/test/support/real-mail";
import { now, percentile, rateOf, report, until, whole } from "../rig/measure";
import { expectStatus, type Server, startServer, startWorker } from "../rig/product";
import { createDatabase, type Ledger, type Rig } from "../rig/rig";
import { peerSeconds } from "./drain";

// Providers with real manners: replies in 150 to 400 ms, a limit that reads share, and real mail of 40 KB.

const PEAK = 3000;
const LIMIT = 5;

const random = seededRandom(1);
const latencyMs = (): number => 150 + 250 * random();

interface Peak {
  fake: Fake;
  ledger: Ledger;
  server: Server;
}

/** Queues notices, starts a worker on them, and ends it all after `measure`. */
async function withPeak<T>(
  rig: Rig,
  options: FakeOptions,
  main: object,
  count: number,
  measure: (peak: Peak) => Promise<T>,
  more = {},
): Promise<T> {
  const [fake, ledger] = [await startFake({ latencyMs, ...options }), await createDatabase(rig)];
  const settings = { providers: { main: { ...fake.settings, ...main } } };
  const server = await startServer(ledger.url, settings);
  await rateOf(count / 100, 2, (batch) => {
    const numbers = Array.from({ length: 100 }, (_, index) => batch * 100 + index);
    const messages = numbers.map((number) => ({ idempotencyKey: `peak-${number}`, ...realMail(number), ...more }));
    return expectStatus(200, server.call("POST", "/messages/batch", { messages }));
  });
  const worker = await startWorker(ledger.url, settings);
  const result = await measure({ fake, ledger, server });
  await Promise.all([worker.stop(), server.stop()]);
  await Promise.all([fake.close(), ledger.drop()]);
  return result;
}

async function secondsToClear({ fake, ledger }: Peak): Promise<number> {
  const unsent = () => ledger.sql`select from deliveries where state in ('pending_delivery', 'sending') limit 1`;
  await until("the peak to clear", async () => (await unsent()).length === 0, { everyMs: 20 });
  if (fake.mailbox.length !== PEAK) throw new Error(`${fake.mailbox.length} mails arrived for ${PEAK} messages.`);
  return (Date.now() - (fake.requests[0]?.at ?? 0)) / 1000;
}

export async function peak(rig: Rig): Promise<void> {
  const ideal = PEAK / 100 / LIMIT;
  const peer = 10 * (await peerSeconds(rig, PEAK / 10, LIMIT));
  for (const [ratePerSecond, most] of [
    [LIMIT, 1.5],
    [undefined, 2],
  ] as const) {
    const seconds = await withPeak(rig, { type: "resend", limit: LIMIT }, { ratePerSecond }, PEAK, secondsToClear);
    report(
      `${whole(PEAK)} notices at ${LIMIT} requests a second, rate ${ratePerSecond ? "set" : "unset"}`,
      `${seconds.toFixed(1)} s, ${(seconds / ideal).toFixed(2)}x the limit's ${ideal} s; graphile-worker ${whole(peer)} s (timed on a tenth): ${whole(peer / seconds)}x`,
      `${most}x`,
      seconds / ideal <= most,
    );
  }
}

const SIGN_UPS = 100;

/** Batches of 20 make the peak outlast the sign-ups, with a fifth of the mail. */
export async function peakSignUps(rig: Rig): Promise<void> {
  const main = { ratePerSecond: LIMIT, batch: Number(process.env.PEAK_BATCH ?? 20) };
  const waits = await withPeak(
    rig,
    { type: "resend", limit: LIMIT },
    main,
    450 * main.batch,
    async ({ fake, server }) => {
      const askedAt: number[] = [];
      for (const start = now(); askedAt.length < SIGN_UPS; await sleep(start + askedAt.length * 1000 - now())) {
        const name = `new${askedAt.push(Date.now()) - 1}`;
        await expectStatus(
          202,
          server.call("POST", "/verifications", { accountId: name, email: `${name}@example.com` }),
        );
      }
      if (fake.mailbox.length >= 450 * main.batch) throw new Error("The peak ended before the sign-ups did.");
      await sleep(3000);
      return askedAt.map(
        (at, index) =>
          (fake.mailbox.find(({ to }) => to === `new${index}@example.com`)?.at ?? Number.POSITIVE_INFINITY) - at,
      );
    },
  );
  const within = waits.filter((ms) => ms <= 1000).length;
  report(
    "sign-ups during a peak",
    `${within} of ${SIGN_UPS} within a second; median ${whole(percentile(waits, 0.5))} ms, slowest ${whole(Math.max(...waits))} ms`,
    "99",
    within >= 99,
  );
}

const WARM_UP_MS = 4000;
const WATCHED_MS = 30_000;

export async function limits(rig: Rig): Promise<void> {
  const cases = [
    ["resend", 2, "set"],
    ["resend", 2, "stated"],
    ["resend", 10, "set"],
    ["resend", 10, "stated"],
    ["infrai", 14, "set"],
    ["ses", 14, "stated"],
  ] as const;
  for (const [type, limit, known] of cases) {
    const main = { batch: 1, ratePerSecond: known === "set" ? limit : undefined };
    const shares = await withPeak(
      rig,
      { type, limit },
      main,
      Math.ceil(limit * 0.4) * 100,
      async ({ fake }) => {
        // No mail's fate is ever told, so polling always has work.
        fake.respond(() => ({ kind: "accept", then: "nothing" }));
        const from = Date.now() + WARM_UP_MS;
        await sleep(WARM_UP_MS + WATCHED_MS + 500);
        const isWatched = ({ at }: { at: number }): boolean => at >= from && at < from + WATCHED_MS;
        const sends = fake.requests
          .filter((one) => isWatched(one) && one.accepted)
          .flatMap(({ addresses }) => addresses);
        const reads = type === "ses" ? [] : fake.reads.filter((one) => isWatched(one) && !one.throttled);
        return [sends, reads].map(({ length }) => (100 * length) / (limit * (WATCHED_MS / 1000)));
      },
      type === "ses" ? { bcc: "log@example.com" } : {},
    );
    const [sends = 0, reads = 0] = shares;
    report(
      `${type}, ${limit} a second, ${known}`,
      `sends ${whole(sends)}% and reads ${whole(reads)}% of the limit`,
      "85%, and 95% together",
      sends >= 85 && sends + reads >= 95,
    );
  }
}
