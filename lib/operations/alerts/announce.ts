import { and, eq, gt, isNotNull, isNull } from "drizzle-orm";
import { type AlertRow, alertNotices, alerts, type NoticeKind, silences } from "@/db/schema/alerts";
import { newId } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { channelId, formatOf } from "./channels";

/** Stores a notice for each channel that hears of this rule, in the transaction that changed the alert. */
export async function queueNotices(tx: Context, { id: alertId, rule }: AlertRow, kind: NoticeKind): Promise<void> {
  const now = tx.clock.now();
  const notices = tx.settings.alerts.channels
    .filter((channel) => (channel.rules?.includes(rule) ?? true) && formatOf(channel).kinds.includes(kind))
    .map((channel) => ({ id: newId(now), alertId, channel: channelId(tx, channel), kind, createdAt: now, dueAt: now }));
  if (notices.length > 0) await tx.db.insert(alertNotices).values(notices);
}

/** One incident pages once. An alert that fired before this trouble began was about something else, and covers nothing. */
function isCovered({ settings }: Context, alert: AlertRow, firing: readonly AlertRow[]): boolean {
  const reachesSameChannels = settings.alerts.channels.every(
    ({ rules }) => !rules?.includes(alert.rule) || rules.some((rule) => rule === alert.coveredBy),
  );
  return (
    reachesSameChannels &&
    firing.some(({ rule, announcedAt }) => rule === alert.coveredBy && (announcedAt ?? 0) >= alert.since)
  );
}

/** Tells the channels of each firing alert that nothing keeps from them any more, and gives how many there were. */
export async function announce(tx: Context): Promise<number> {
  const now = tx.clock.now();
  const firing = await tx.db
    .select()
    .from(alerts)
    .where(and(isNull(alerts.resolvedAt), isNotNull(alerts.firedAt)));
  const silenced = await tx.db.select().from(silences).where(gt(silences.until, now));
  const untold = firing
    .filter(({ announcedAt, quietSince }) => (announcedAt ?? quietSince) === null)
    .filter((alert) => !silenced.some(({ rule }) => rule === alert.rule))
    // An alert that covers another goes first.
    .sort((a, b) => ALERT_RULES.indexOf(a.rule) - ALERT_RULES.indexOf(b.rule));
  let announced = 0;
  for (const alert of untold) {
    if (isCovered(tx, alert, firing)) continue;
    alert.announcedAt = now;
    await tx.db.update(alerts).set({ announcedAt: now }).where(eq(alerts.id, alert.id));
    await queueNotices(tx, alert, "firing");
    if (alert.acknowledgedAt !== null) await queueNotices(tx, alert, "acknowledged");
    announced++;
  }
  return announced;
}
