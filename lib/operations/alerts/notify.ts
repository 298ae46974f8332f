import { and, eq, lte, notExists, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { array } from "@/db/database";
import { type AlertNoticeRow, type AlertRow, alertNotices, alerts, NOTICE_KINDS } from "@/db/schema/alerts";
import { iso, MINUTE, SECOND } from "@/lib/base/clock";
import { afterPost, POST_LEASE_MS } from "@/lib/engine/webhooks/post";
import type { Context } from "@/lib/ledger/context";
import { hasTime, type Pass } from "@/lib/ledger/pass";
import type { RetryPolicy } from "@/lib/policy/retry";
import type { ChannelSettings } from "@/lib/settings/alerts";
import type { Settings } from "@/lib/settings/settings";
import { channelId, formatOf, postNotice } from "./channels";
import type { Notice } from "./channels/format";
import { RULES } from "./rules";

/** About six hours, and never much more than a minute apart: a page that comes an hour late is no page. */
const RETRY: RetryPolicy = { base: 2 * SECOND, cap: MINUTE, attempts: 320, elapsed: Number.POSITIVE_INFINITY };

export function runbookUrl({ alerts: { runbookUrl: own }, environment }: Settings, rule = ""): string {
  const url = new URL(own ?? `${environment.url}/alerts/runbook`);
  url.hash = rule;
  return url.href;
}

function noticeOf({ settings }: Context, alert: AlertRow, { kind }: AlertNoticeRow): Notice {
  const { id, rule, subject, summary, acknowledgedBy } = alert;
  return {
    kind,
    id,
    rule,
    subject,
    severity: RULES[rule].severity,
    summary,
    since: iso(alert.since),
    url: settings.environment.url + alert.path,
    runbookUrl: runbookUrl(settings, rule),
    acknowledgedBy,
  };
}

const placeOf = (kind: SQLWrapper): SQL => sql`array_position(${array(NOTICE_KINDS, "text")}, ${kind})`;

/** The next notice that is due. It waits for the earlier ones of its alert, so "resolved" never overtakes "firing". */
async function claim({ db, clock }: Context, channel: string): Promise<AlertNoticeRow | undefined> {
  const now = clock.now();
  const earlier = alias(alertNotices, "earlier");
  const ahead = db
    .select({ id: earlier.id })
    .from(earlier)
    .where(
      and(
        eq(earlier.alertId, alertNotices.alertId),
        eq(earlier.channel, channel),
        eq(earlier.state, "pending"),
        sql`${placeOf(earlier.kind)} < ${placeOf(alertNotices.kind)}`,
      ),
    );
  const next = db
    .select({ id: alertNotices.id })
    .from(alertNotices)
    .where(
      and(
        eq(alertNotices.channel, channel),
        sql`${alertNotices.state} = 'pending'`,
        lte(alertNotices.dueAt, now),
        notExists(ahead),
      ),
    )
    .orderBy(alertNotices.dueAt)
    .limit(1)
    .for("update", { skipLocked: true });
  const [notice] = await db
    .update(alertNotices)
    .set({ dueAt: now + POST_LEASE_MS, attemptCount: sql`${alertNotices.attemptCount} + 1` })
    .where(sql`${alertNotices.id} = any(array(${next}))`)
    .returning();
  return notice;
}

async function deliver(ctx: Context, channel: ChannelSettings, notice: AlertNoticeRow): Promise<boolean> {
  const [alert] = await ctx.db.select().from(alerts).where(eq(alerts.id, notice.alertId));
  if (!alert) return false;
  const posted = await postNotice(ctx, channel, noticeOf(ctx, alert, notice));
  const isFinal = posted.status !== null && formatOf(channel).isFinal(posted.status);
  await ctx.db
    .update(alertNotices)
    .set(afterPost(ctx, isFinal ? { ...RETRY, attempts: 1 } : RETRY, notice.attemptCount, posted))
    .where(and(eq(alertNotices.id, notice.id), eq(alertNotices.attemptCount, notice.attemptCount)));
  if (posted.error) ctx.log.warn({ channel: channel.type, rule: alert.rule, reason: posted.error }, "alert not sent");
  return posted.error === null;
}

/** The pass for one channel. Each has a loop of its own, so that one which hangs holds up no other. */
export function notifyChannel(channel: ChannelSettings): Pass {
  return async (ctx, limits) => {
    const counts = { delivered: 0, failed: 0 };
    while (hasTime(ctx, limits)) {
      const notice = await claim(ctx, channelId(ctx, channel));
      if (!notice) break;
      counts[(await deliver(ctx, channel, notice)) ? "delivered" : "failed"]++;
    }
    return counts;
  };
}
