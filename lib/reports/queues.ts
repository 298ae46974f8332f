import { countDistinct, desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { MESSAGE_ID } from "@/lib/ledger/copies";
import { REVIEW_REASONS, type ReviewReason } from "@/lib/policy/vocabulary";
import { epochMs } from "./window";

export const queuesView = z.object({
  items: z.array(z.object({ reason: z.enum(REVIEW_REASONS), messages: z.int(), since: z.iso.datetime() })),
});
export type Queues = z.output<typeof queuesView>;

/** The review queues that hold something, the longest first. */
export function readQueues(ctx: Context): Promise<Queues> {
  return report(ctx, async ({ db }) => {
    const rows = await db
      .select({
        reason: sql<ReviewReason>`reason`,
        messages: countDistinct(MESSAGE_ID),
        since: epochMs(sql`min(changed_at)`),
      })
      .from(deliveries)
      .where(eq(deliveries.state, "needs_review"))
      .groupBy(deliveries.reason)
      .orderBy(desc(countDistinct(MESSAGE_ID)), deliveries.reason);
    return { items: rows.map((row) => ({ ...row, since: iso(row.since) })) };
  });
}
