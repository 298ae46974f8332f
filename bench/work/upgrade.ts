import { setTimeout as sleep } from "node:timers/promises";
import { DAY } from "@/lib/base/clock";
import { buildRelease } from "@/test/compatibility/release";
import { copySample } from "../rig/large-ledger";
import { now, report, until, whole } from "../rig/measure";
import { expectStatus, type Server, startNode, startServer } from "../rig/product";
import { createDatabase, type Ledger, notice, type Rig, settingsFor } from "../rig/rig";

const SIZE = Number(process.env.UPGRADE_SIZE ?? 1_000_000);
const SPREAD = { size: SIZE, spanDays: 30, contentDays: 7 };
/** The background work rests, and may take far longer than a benchmark should. */
const WATCH_MS = Number(process.env.WATCH_SECONDS ?? 90) * 1000;
const BETWEEN_POSTS_MS = 20;

type Release = Awaited<ReturnType<typeof buildRelease>>;

const WRITE_SAMPLE = `
  import { SAMPLE_MS, writeSample } from "@/bench/rig/sample-ledger";
  await writeSample(process.env.DATABASE_URL, Date.now() - ${SPREAD.spanDays * DAY} - SAMPLE_MS);
  console.log("written");
  setInterval(() => undefined, 1000);
`;

async function ledgerOf(rig: Rig, { root, bundle }: Release): Promise<Ledger> {
  const ledger = await createDatabase(rig);
  const env = { DATABASE_URL: ledger.url, SENDLEDGER_PACKAGE_ROOT: root };
  const writer = await startNode([await bundle("sample", WRITE_SAMPLE)], env, "written");
  await writer.stop();
  await copySample(ledger, SPREAD);
  await ledger.sql`checkpoint`;
  return ledger;
}

let posted = 0;

/** Posts notices and sign-ups, one after another, until `work` ends. Any answer but 202 ends the benchmark. */
async function intakeDuring({ call }: Server, work: Promise<unknown>): Promise<{ seconds: string; pauseMs: number }> {
  const start = now();
  let pauseMs = 0;
  const ended = work.then(() => true);
  do {
    const [askedAt, name] = [now(), `meanwhile-${++posted}`];
    await expectStatus(
      202,
      posted % 10 === 0
        ? call("POST", "/verifications", { accountId: name, email: `${name}@example.com` })
        : call("POST", "/messages", { ...notice(posted), to: `${name}@example.com` }, name),
    );
    pauseMs = Math.max(pauseMs, now() - askedAt);
  } while (!(await Promise.race([ended, sleep(BETWEEN_POSTS_MS, false)])));
  return { seconds: whole((now() - start) / 1000), pauseMs };
}

/** What the new server does in the background with the old messages: gives them their domain, and counts them by period. */
async function leftToDo({ sql }: Ledger): Promise<{ messages: number; periods: number }> {
  const [left] = await sql`select (select count(*)::int from deliveries where domain is null) as messages,
    (select count(distinct period)::int from stale_periods where period < period_of(now() - interval '1 hour')) as periods`;
  return { messages: left?.messages, periods: left?.periods };
}

async function watchBackground(ledger: Ledger): Promise<void> {
  for (const end = now() + WATCH_MS; now() < end; await sleep(5000)) {
    const { messages, periods } = await leftToDo(ledger);
    if (messages + periods === 0) return;
  }
}

/** A rolling upgrade: 0.1.0 takes and sends mail while today's server migrates, and today's then takes over. */
export async function upgrade(rig: Rig): Promise<void> {
  const release = await buildRelease();
  const ledger = await ledgerOf(rig, release);
  const settings = settingsFor(rig);
  await rig.provider.begin({ latencyMs: 20 });
  const old = await startServer(ledger.url, settings, {
    bin: release.server,
    env: { SENDLEDGER_PACKAGE_ROOT: release.root },
  });
  const usual = await intakeDuring(old, sleep(3000)).then(() => intakeDuring(old, sleep(5000)));

  const starting = startServer(ledger.url, settings, { worker: true });
  const migrating = await intakeDuring(old, starting);
  report(
    `upgrade ${whole(SIZE)} messages of 0.1.0`,
    `serving after ${migrating.seconds} s; longest pause in intake ${whole(migrating.pauseMs)} ms, against ${whole(usual.pauseMs)} ms before`,
    "a pause under 1 s",
    migrating.pauseMs < 1000,
  );

  const server = await starting;
  // That server has no orderly stop, so it must have nothing in flight.
  await until(
    "the old server's mail",
    async () => (await ledger.sql`select from deliveries where state = 'sending' limit 1`).length === 0,
  );
  await old.stop();
  const filling = await intakeDuring(server, watchBackground(ledger));
  const left = await leftToDo(ledger);
  report(
    "its background work, while the new server serves",
    `after ${filling.seconds} s, ${whole(left.messages)} messages are left to fill and ${whole(left.periods)} half-hours to count; longest pause in intake ${whole(filling.pauseMs)} ms`,
    "a pause under 1 s",
    filling.pauseMs < 1000,
  );
  await server.stop();
  await ledger.drop();
}
