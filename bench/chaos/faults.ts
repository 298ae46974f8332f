import { setTimeout as sleep } from "node:timers/promises";
import type { Fake, FakeRequest } from "@/lib/providers/fake/server";
import type { startPostgres } from "@/scripts/postgres.js";
import { now, until, whole } from "../rig/measure";
import type { Running, Server } from "../rig/product";
import { type Ledger, notice } from "../rig/rig";
import type { Verdict } from "./verdicts";

export const TIMEOUT_MS = 10_000;

export interface Cluster {
  postgres: Awaited<ReturnType<typeof startPostgres>>;
  ledger: Ledger;
  fake: Fake;
  server: Server;
  workers: Running[];
  startWorker(): Promise<Running>;
  kills: number;
}

/** The provider takes mail and keeps its replies back, until `act` has run with that many requests in flight. */
async function withRepliesHeld(fake: Fake, least: number, act: () => unknown): Promise<FakeRequest[]> {
  const held: FakeRequest[] = [];
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  fake.onAccept((request) => held.push(request) && released);
  await until("requests in flight", () => held.length >= least, { everyMs: 5, atMostMs: 120_000 });
  await act();
  fake.onAccept(null);
  release();
  return held;
}

const idsOf = (requests: readonly FakeRequest[]): string[] => requests.map(({ tag }) => tag?.split("_")[0] ?? "");

/** Waits for something that a verdict then judges, for much longer than any machine needs. */
const settled = (holds: () => Promise<boolean>): Promise<void> =>
  until("a verdict", () => holds().catch(() => false), { everyMs: 250 }).catch(() => undefined);

/** Kills the workers in turn, each as the provider takes a mail, and starts others in their places. */
export async function killWorkers(cluster: Cluster, inFlight: number, times: number): Promise<Verdict[]> {
  const { fake, workers, startWorker } = cluster;
  for (let kill = 0; kill < times; kill++) {
    const index = cluster.kills++ % workers.length;
    await withRepliesHeld(fake, inFlight, () => workers[index]?.stop("SIGKILL"));
    workers[index] = await startWorker();
  }
  return [];
}

/** Stops one worker with requests in flight, and lets it go on once the others have taken its leases for lost. */
export async function freezeWorker({ fake, ledger, workers }: Cluster, inFlight: number): Promise<Verdict[]> {
  const frozen = workers[0]?.child;
  const held = await withRepliesHeld(fake, inFlight, () => frozen?.kill("SIGSTOP"));
  const ids = idsOf(held);
  const countStuck = async (): Promise<number> =>
    (await ledger.sql`select from deliveries where id in ${ledger.sql(ids)} and state = 'sending'`).length;
  await settled(async () => (await countStuck()) === 0);
  const lost = await ledger.sql`select from attempts where message_id in ${ledger.sql(ids)} and outcome = 'unknown'`;
  const stuck = await countStuck();
  frozen?.kill("SIGCONT");
  // It wakes to timeouts, which may hold the provider. A probe must be answered before replies are kept back again.
  const sent = fake.requests.length;
  await until("mail to flow again", () => fake.requests.length > sent + 100);
  return [
    {
      promise: "a stopped worker's leases are taken over",
      figure: `${lost.length} rescued, ${stuck} left in flight`,
      holds: lost.length > 0 && stuck === 0,
    },
  ];
}

/** Crashes Postgres between the provider's acceptances and their replies. */
export async function crashDatabase(
  { postgres, fake, ledger, server }: Cluster,
  inFlight: number,
  callersPatienceMs = Infinity,
): Promise<Verdict[]> {
  const held = await withRepliesHeld(fake, inFlight, () => postgres.halt("immediate"));
  const probe = { ...notice(0), sendAt: "2999-01-01T00:00:00Z" };
  const askedAt = now();
  const { status, retryAfter } = await server.call("POST", "/messages", probe, "while-away");
  const answeredInMs = now() - askedAt;
  await sleep(5000);
  postgres.start();

  // On a slow machine a worker may give up on a reply that is kept back. Its timeout is then what it has in hand.
  const countWritten = async (): Promise<number> =>
    (
      await ledger.sql`select distinct message_id from attempts where message_id in ${ledger.sql(idsOf(held))}
        and (outcome = 'accepted' or body like '%timed out after%')`
    ).length;
  await settled(async () => (await countWritten()) === held.length);
  const written = await countWritten();
  return [
    {
      promise: "intake answers 503 with Retry-After while the database is away",
      figure: `${status}, Retry-After: ${retryAfter}, in ${whole(answeredInMs)} ms`,
      holds: status === 503 && Number(retryAfter) > 0 && answeredInMs < callersPatienceMs,
    },
    {
      promise: "replies in hand are written when it returns",
      figure: `${written} of ${held.length}`,
      holds: written === held.length,
    },
  ];
}
