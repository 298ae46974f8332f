import { sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { HOUR, MINUTE } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { peopleWhere } from "./affected";
import { epochMs } from "./window";

/** A provider that throttles is tried at least every 30 s, so a longer gap parts two runs of 429s. */
const RUN_ENDS_AFTER_MS = MINUTE;

/** Between two 429s a provider looks well, and the mail that met them still waits. Mail that is long due waits for something else. */
export async function hasSlowedMail(ctx: Context, provider: string): Promise<boolean> {
  const slowed = sql`state = 'pending_delivery' and provider = ${provider} and status_class = '429'
    and due_at > ${at(ctx.clock.now() - RUN_ENDS_AFTER_MS)}`;
  return (await peopleWhere(ctx, slowed)).people > 0;
}

/** When its latest run of 429s began. The mail may have waited far longer, as through an outage. */
export async function throttlingSince({ db, clock }: Context, provider: string, waitingSince: number): Promise<number> {
  const [run] = await query<{ since: number | null }>(
    db,
    sql`select ${epochMs(sql`max(started_at)`)} as since from (
        select started_at, started_at - lag(started_at) over (order by started_at) as gap from attempts
        where provider = ${provider} and outcome <> 'accepted' and outcome = 'throttled'
          and started_at >= ${at(Math.min(waitingSince, clock.now() - HOUR))}) refused
      where gap is null or gap > ${RUN_ENDS_AFTER_MS}::float8 * interval '1 millisecond'`,
  );
  return run?.since ?? waitingSince;
}
