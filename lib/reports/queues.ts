import { and, count, desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { FAILURE_CLASS } from "@/lib/intake/messages/filter";
import { ofApp } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { MESSAGE_ID } from "@/lib/ledger/messages/copies";
import { REVIEW_REASONS, type ReviewReason } from "@/lib/policy/vocabulary";
import { epochMs } from "./window";

export const queuesView = z.object({
  items: z.array(
    z.object({
      reason: z.enum(REVIEW_REASONS),
      messages: z.int(),
      since: z.iso.datetime(),
      byStatusClass: z.record(z.string(), z.int()).describe("By how the last failure came."),
      addresses: z.int().describe("Those of their addresses that are in this queue."),
      addressesByStatusClass: z.record(z.string(), z.int()),
    }),
  ),
});
export type Queues = z.output<typeof queuesView>;

/** Only mail with several addresses needs the sort that `distinct` costs. */
const MESSAGES = sql<number>`(count(*) filter (where kind is null) + count(distinct ${MESSAGE_ID}) filter (where kind is not null))::int`;

/** The review queues that hold something, the longest first. */
export function readQueues(ctx: Context, app?: string): Promise<Queues> {
  return report(ctx, async ({ db }) => {
    const rows = await db
      .select({
        reason: sql<ReviewReason>`reason`,
        statusClass: sql<string | null>`${FAILURE_CLASS}`,
        messages: MESSAGES,
        addresses: count(),
        since: epochMs(sql`min(changed_at)`),
      })
      .from(deliveries)
      .where(and(eq(deliveries.state, "needs_review"), ofApp(deliveries.app, app)))
      // The rollup adds a row with no class for the whole queue.
      .groupBy(deliveries.reason, sql`rollup(${FAILURE_CLASS})`)
      .orderBy(desc(MESSAGES), deliveries.reason);
    const classesOf = (reason: ReviewReason, unit: "messages" | "addresses"): Record<string, number> =>
      Object.fromEntries(
        rows.filter((row) => row.reason === reason && row.statusClass).map((row) => [row.statusClass, row[unit]]),
      );
    const queues = rows.filter(({ statusClass }) => statusClass === null);
    return {
      items: queues.map(({ reason, messages, addresses, since }) => ({
        reason,
        messages,
        since: iso(since),
        byStatusClass: classesOf(reason, "messages"),
        addresses,
        addressesByStatusClass: classesOf(reason, "addresses"),
      })),
    };
  });
}
