import { and, countDistinct, eq, min } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { pathTo } from "@/lib/reports/affected";
import type { Rule } from "./rule";
import { moment, people } from "./words";

/** The dispatchers have already waited out any rolling deploy, so it fires at once. */
export const unroutable: Rule = {
  title: "Mail with no route",
  severity: "critical",
  async find({ db, clock }) {
    const streams = await db
      .select({
        stream: deliveries.stream,
        people: countDistinct(deliveries.addressHash),
        since: min(deliveries.changedAt),
      })
      .from(deliveries)
      .where(and(eq(deliveries.state, "needs_review"), eq(deliveries.reason, "unroutable")))
      .groupBy(deliveries.stream);
    return streams.map(({ stream, people: count, since: first }) => {
      const since = first ?? clock.now();
      return {
        subject: stream,
        summary: `Mail for ${people(count)} on the stream ${stream} has had no route since ${moment(since)}: the stream, or the provider that the mail is tied to, has left the settings. Put it back, or retry with another.`,
        path: pathTo("/messages", { state: "needs_review", reason: "unroutable", stream }),
        since,
      };
    });
  },
};
