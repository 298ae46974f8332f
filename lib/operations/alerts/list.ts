import { and, desc, eq, gt, isNotNull, isNull, lt } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { type AlertRow, alertNotices, alerts, NOTICE_KINDS, silences } from "@/db/schema/alerts";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { channelId } from "./channels";
import { runbookUrl } from "./notify";
import { RULES } from "./rules";

const time = z.iso.datetime();
const rule = z.enum(ALERT_RULES);
const state = z.enum(["firing", "resolved"]);

export const alertQuery = pageQuery.extend({ state: state.optional(), rule: rule.optional() });

export const alertView = z
  .object({
    id: z.uuid(),
    rule,
    title: z.string().describe("The rule's name in plain words."),
    subject: z.string().describe("The provider, status class or kind; empty for a rule that has only one."),
    severity: z.enum(["critical", "warning"]),
    state,
    summary: z.string(),
    path: z.string().describe("The dashboard page that lists the rows behind it."),
    runbookUrl: z.url(),
    since: time.describe("When the trouble began."),
    firedAt: time,
    announcedAt: time.nullable().describe("Null while a silence, or another alert about the same incident, holds it."),
    silencedUntil: time.nullable().describe("While it is firing and its rule is silenced."),
    resolvedAt: time.nullable(),
    acknowledgedAt: time.nullable(),
    acknowledgedBy: z.string().nullable(),
    notices: z.array(
      z.object({
        channel: z.string().nullable().describe("Its type. Null once it has left the settings."),
        kind: z.enum(NOTICE_KINDS),
        state: z.enum(alertNotices.state.enumValues),
        lastError: z.string().nullable(),
      }),
    ),
  })
  .meta({ id: "Alert" });
export type AlertView = z.output<typeof alertView>;

export async function presentAlerts(ctx: Context, rows: readonly AlertRow[]): Promise<AlertView[]> {
  const ids = rows.map(({ id }) => id);
  const notices = await ctx.db
    .select()
    .from(alertNotices)
    .where(anyId(alertNotices.alertId, ids))
    .orderBy(alertNotices.id);
  const silenced = await ctx.db.select().from(silences).where(gt(silences.until, ctx.clock.now()));
  const types = new Map(ctx.settings.alerts.channels.map((channel) => [channelId(ctx, channel), channel.type]));
  return rows.map(({ seenAt, quietSince: _, coveredBy: __, ...alert }) => ({
    ...alert,
    title: RULES[alert.rule].title,
    severity: RULES[alert.rule].severity,
    state: alert.resolvedAt === null ? "firing" : "resolved",
    runbookUrl: runbookUrl(ctx.settings, alert.rule),
    since: iso(alert.since),
    firedAt: iso(alert.firedAt ?? seenAt),
    announcedAt: iso(alert.announcedAt),
    silencedUntil: iso(silenced.find(({ rule }) => rule === alert.rule && alert.resolvedAt === null)?.until ?? null),
    resolvedAt: iso(alert.resolvedAt),
    acknowledgedAt: iso(alert.acknowledgedAt),
    notices: notices
      .filter(({ alertId }) => alertId === alert.id)
      .map(({ channel, kind, state, lastError }) => ({ channel: types.get(channel) ?? null, kind, state, lastError })),
  }));
}

export async function listAlerts(
  ctx: Context,
  { state, rule, cursor, limit }: z.output<typeof alertQuery>,
): Promise<Page<AlertView>> {
  const rows = await ctx.db
    .select()
    .from(alerts)
    .where(
      and(
        isNotNull(alerts.firedAt),
        state && (state === "firing" ? isNull : isNotNull)(alerts.resolvedAt),
        rule && eq(alerts.rule, rule),
        cursor ? lt(alerts.id, cursor) : undefined,
      ),
    )
    .orderBy(desc(alerts.id))
    .limit(limit + 1);
  return toPage(await presentAlerts(ctx, rows), limit);
}
