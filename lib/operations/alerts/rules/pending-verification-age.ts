import { sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import { readObstacles } from "@/lib/reports/obstacles";
import { awaitsLink, LAST_OUTCOME, WAITING_SINCE } from "@/lib/reports/pending-age";
import { countWhere, epochMs } from "@/lib/reports/window";
import { oneDomain } from "./causes";
import type { Rule } from "./rule";
import { moment, people, spoken } from "./words";

/** The largest group of those who wait. */
interface Group {
  reason: string | null;
  outcome: string | null;
  provider: string | null;
  capped: boolean;
  /** Some of the others have stopped for another reason, or have not stopped. */
  isMixed: boolean;
}

async function causeOf(ctx: Context, group: Group | undefined): Promise<string> {
  if (group?.capped) return "the overall cap holds their mail";
  if (group?.reason) {
    const { reason, outcome } = group;
    const from = outcome === "deferred" ? "their mail server" : group.provider;
    const lastReply = outcome && outcome !== reason ? `: the last reply from ${from} was “${spoken(outcome)}”` : "";
    return `their mail has stopped (${spoken(reason)})${lastReply}`;
  }
  const [obstacle] = (await readObstacles(ctx, sql`verification_id is not null`)).values();
  return obstacle?.because ?? "their mail has not been tried yet";
}

async function because(ctx: Context): Promise<string> {
  const now = ctx.clock.now();
  const [group] = await query<Group>(
    ctx.db,
    sql`select deliveries.reason, ${LAST_OUTCOME} as outcome, provider, links.send_at > ${at(now)} as capped,
        sum(count(*)) over (partition by deliveries.reason) < sum(count(*)) over () as "isMixed"
      from verifications join deliveries on deliveries.id = verifications.message_id
        join links on links.message_id = deliveries.id
      where ${awaitsLink(now)} group by 1, 2, 3, 4 order by count(*) desc limit 1`,
  );
  return `${group?.isMixed ? "mostly because" : "because"} ${await causeOf(ctx, group)}`;
}

const IN_DOUBT =
  "The provider's reply was lost, so their link may or may not have gone out. Look in its log, then mark the message as sent, or retry it.";

/** One account that is left without its link is enough. */
export const pendingVerificationAge: Rule = {
  title: "Links not sent",
  severity: "critical",
  async find(ctx) {
    const now = ctx.clock.now();
    const [waiting] = await query<{ count: number; since: number | null; doubted: number }>(
      ctx.db,
      sql`select count(*)::int, ${epochMs(sql`min(${WAITING_SINCE})`)} as since, ${countWhere(sql`in_doubt`)} as doubted
        from verifications join deliveries on deliveries.id = verifications.message_id where ${awaitsLink(now)}`,
    );
    if (!waiting?.since || now - waiting.since < ctx.settings.alerts.pendingVerificationAge) return [];
    return [
      {
        subject: "",
        summary:
          `${people(waiting.count)} cannot finish signing up, the first since ${moment(waiting.since)}. ` +
          (waiting.doubted === waiting.count
            ? IN_DOUBT
            : `No link ${waiting.doubted > 0 ? "is known to have" : "has"} gone out to them, ${await because(ctx)}.`) +
          (await oneDomain(
            ctx,
            sql`id in (select message_id from verifications join deliveries on deliveries.id = message_id where ${awaitsLink(now)})`,
          )),
        path: "/verifications?stage=unsent",
        since: waiting.since,
      },
    ];
  },
};
