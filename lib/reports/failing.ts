import { sql } from "drizzle-orm";
import { z } from "zod";
import { at, query } from "@/db/database";
import { DAY, HOUR, iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import type { Pace } from "@/lib/policy/pacing";
import { epochMs } from "./window";

const FAILURES_IN_A_ROW = 3;
/** With no attempt for this long, nothing is known of how it is doing. */
const FORGOTTEN_AFTER_MS = HOUR;

export const failingView = z
  .object({ since: z.iso.datetime(), attempts: z.int(), messages: z.int() })
  .nullable()
  .describe("Its own failures since it last accepted anything. With little mail these may never add up to a hold.");
export type Failing = z.output<typeof failingView>;

export async function readFailing(
  { db, clock }: Context,
  provider: string,
  { streak, hold, acceptedAt }: Pace,
): Promise<Failing> {
  if (!streak && !hold) return null;
  const now = clock.now();
  const [run] = await query<{ attempts: number; messages: number; first: number; last: number }>(
    db,
    sql`select count(*)::int as attempts, count(distinct message_id)::int as messages,
        ${epochMs(sql`min(started_at)`)} as first, ${epochMs(sql`max(started_at)`)} as last
      from attempts where provider = ${provider} and started_at >= ${at(Math.max(acceptedAt, now - DAY))}
        and outcome <> 'accepted' and outcome in ('unavailable', 'unknown', 'auth', 'account') and coalesce(scope, 'provider') = 'provider'`,
  );
  if (!run || run.attempts < FAILURES_IN_A_ROW || now - run.last > FORGOTTEN_AFTER_MS) return null;
  return { since: iso(run.first), attempts: run.attempts, messages: run.messages };
}
