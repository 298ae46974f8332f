import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { at, query } from "@/db/database";
import { SECOND } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { epochMs } from "./window";

/** Where a verification is stuck: no provider has taken its mail, nobody has clicked, or the mail cannot arrive. */
export const STAGES = ["unsent", "unclicked", "rejected"] as const;
export type Stage = (typeof STAGES)[number];

/** The one test of a stage, for the signal and for its list. It reads `verifications` joined to its newest message. */
export function isAtStage(stage: Stage, now: number): SQL {
  const live = sql`not verifications.final and verifications.expires_at > ${at(now)}`;
  if (stage === "rejected") return sql`verifications.status = 'rejected' and ${live}`;
  return sql`verifications.status = 'pending' and ${live} and (deliveries.evidence is null) = ${stage === "unsent"}`;
}

/** Unsent, and no person has decided that it stays so by closing its message. Only these raise an alarm. */
export const awaitsLink = (now: number): SQL => sql`${isAtStage("unsent", now)} and deliveries.state <> 'closed'`;

/** The first link since the last one that went out, so that asking again during an outage does not reset the age. */
export const WAITING_SINCE = sql`coalesce((select min(link.created_at) from links link
  where link.verification_id = verifications.id and link.message_id > all (
    select sent.id from links earlier join deliveries sent on sent.id = earlier.message_id
    where earlier.verification_id = verifications.id and sent.evidence is not null and sent.id <> deliveries.id)),
  verifications.created_at)`;

/** Of the newest attempt that has ended. Null if there is none. */
export const LAST_OUTCOME = sql`(select outcome from attempts
  where message_id = deliveries.id and outcome is not null order by number desc limit 1)`;

/** Lower bounds of the histogram's bars, in seconds. */
const AGE_BOUNDS = [0, 10, 30, 60, 180, 600, 3600];

export const pendingAgeView = z.object({
  count: z.int().describe("Pending verifications whose mail no provider has accepted yet, however old."),
  oldestSeconds: z.number(),
  p50Seconds: z.number(),
  p95Seconds: z.number(),
  histogram: z.array(
    z.object({
      fromSeconds: z.int(),
      byLastOutcome: z.record(z.string(), z.int()).describe("`not_tried`, or the outcome of the last attempt."),
    }),
  ),
});
export type PendingAge = z.output<typeof pendingAgeView>;

interface Waiting {
  since: number;
  seconds: number;
  outcome: string | null;
  state: string;
  inDoubt: boolean;
}

function histogramOf(waiting: readonly Waiting[]): PendingAge["histogram"] {
  const bars: PendingAge["histogram"] = AGE_BOUNDS.map((fromSeconds) => ({ fromSeconds, byLastOutcome: {} }));
  for (const { seconds, outcome } of waiting) {
    const counts = bars.findLast(({ fromSeconds }) => seconds >= fromSeconds)?.byLastOutcome ?? {};
    const name = outcome ?? "not_tried";
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return bars;
}

/** Everyone whose link has not been sent, the shortest wait first. */
export function readWaiting(ctx: Context): Promise<Waiting[]> {
  const now = ctx.clock.now();
  return report(ctx, ({ db }) =>
    query<Waiting>(
      db,
      sql`select *, greatest(0, floor((${now}::float8 - since) / ${SECOND}))::int as seconds from (
          select ${epochMs(WAITING_SINCE)} as since, ${LAST_OUTCOME} as outcome, state, in_doubt as "inDoubt"
          from verifications join deliveries on deliveries.id = verifications.message_id
          where ${isAtStage("unsent", now)} offset 0) waiting order by since desc`,
    ),
  );
}

export async function readPendingAge(ctx: Context): Promise<PendingAge> {
  const waiting = await readWaiting(ctx);
  const percentile = (share: number): number => waiting[Math.ceil(waiting.length * share) - 1]?.seconds ?? 0;
  return {
    count: waiting.length,
    oldestSeconds: percentile(1),
    p50Seconds: percentile(0.5),
    p95Seconds: percentile(0.95),
    histogram: histogramOf(waiting),
  };
}
