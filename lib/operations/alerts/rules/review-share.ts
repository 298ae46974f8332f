import { sql } from "drizzle-orm";
import { query } from "@/db/database";
import { messages } from "@/db/schema/messages";
import { HOUR, iso } from "@/lib/base/clock";
import { pathTo } from "@/lib/reports/affected";
import { epochMs, madeSince } from "@/lib/reports/window";
import { oneDomain } from "./causes";
import { type Rule, thresholdFor } from "./rule";
import { counted, moment, people, percent, spoken } from "./words";

/** The overview's signal of the same name, over the last hour. Working the queue off resolves it. */
export const reviewShare: Rule = {
  title: "Mail in review",
  severity: "warning",
  async find(ctx, past) {
    const { db, clock, settings } = ctx;
    const limits = settings.alerts.reviewShare;
    const from = clock.now() - HOUR;
    const inReview = sql`state = 'needs_review' and ${madeSince(sql`id`, from)}`;
    const [review] = await query<{ count: number; people: number; since: number; reason: string }>(
      db,
      sql`select count(*)::int, count(distinct address_hash collate "C")::int as people,
          ${epochMs(sql`min(changed_at)`)} as since, mode() within group (order by reason) as reason
        from deliveries where ${inReview}`,
    );
    if (!review || review.count < thresholdFor(past, "", limits.minimum)) return [];
    const ratio = review.count / (await db.$count(messages, madeSince(messages.id, from)));
    if (ratio * 100 < thresholdFor(past, "", limits.percent)) return [];
    return [
      {
        subject: "",
        summary:
          `${counted(review.count, "message")} to ${people(review.people)}, ${percent(ratio)} of the last hour's, ` +
          `went to review since ${moment(review.since)}. The commonest cause: ${spoken(review.reason)}.${await oneDomain(ctx, inReview)}`,
        path: pathTo("/messages", { state: "needs_review", since: iso(from) }),
        since: review.since,
        coveredBy: "terminal_failures",
      },
    ];
  },
};
