import { and, gt, inArray, sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { senderHolds } from "@/db/schema/engine";
import { deliveries } from "@/db/schema/messages";
import { firstIdAt } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { advanceWhere } from "@/lib/ledger/deliveries/advance";
import { changePace } from "@/lib/ledger/providers/holds-and-pauses";
import { CLOCK_SLACK_MS } from "@/lib/policy/pacing";

/** Takes back the time that a fast clock has added to the ledger's waits. Seeing that there is none costs three look-ups. */
export async function mendFastClock(ctx: Context): Promise<void> {
  const now = ctx.clock.now();
  const [future, futureId] = [now + CLOCK_SLACK_MS, firstIdAt(now + CLOCK_SLACK_MS)];
  const signs = await query(
    ctx.db,
    sql`select where (select max(started_at) from attempts) > ${at(future)}
      or (select id from deliveries order by id desc limit 1) > ${futureId} or (select id from audit order by id desc limit 1) > ${futureId}`,
  );
  if (signs.length === 0) return;
  for (const provider of ctx.providers.keys()) await changePace(ctx, provider, (pace) => pace);
  // No sender's probe is further off than one lease.
  const leases = Object.values(ctx.settings.streams).map(({ retry }) => retry.timeout);
  await ctx.db
    .update(senderHolds)
    .set({ probeAt: now })
    .where(gt(senderHolds.probeAt, future + CLOCK_SLACK_MS + Math.max(...leases)));
  const waits = inArray(deliveries.state, ["pending_delivery", "sending", "unconfirmed"]);
  await advanceWhere(ctx, and(waits, gt(deliveries.changedAt, future)), () => ({ kind: "clock_was_fast" }));
}
