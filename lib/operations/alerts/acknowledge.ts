import { and, eq, isNotNull } from "drizzle-orm";
import { alerts } from "@/db/schema/alerts";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { queueNotices } from "./announce";
import { changingAlerts } from "./evaluate";

/** Says that a person is on it, here and in the channels that were told. The first to do so keeps it. */
export function acknowledgeAlert(ctx: Context, id: string, note?: string): Promise<{ acknowledgedBy: string }> {
  return changingAlerts(ctx, async (tx) => {
    const fired = and(eq(alerts.id, id), isNotNull(alerts.firedAt));
    const [alert] = isId(id) ? await tx.db.select().from(alerts).where(fired) : [];
    if (!alert) throw noSuch("alert");
    if (alert.acknowledgedBy !== null) return { acknowledgedBy: alert.acknowledgedBy };
    if (alert.resolvedAt !== null) throw new Problem("wrong_state", "This alert has already resolved.");
    const acknowledgedBy = tx.actor.name;
    await tx.db.update(alerts).set({ acknowledgedAt: tx.clock.now(), acknowledgedBy }).where(fired);
    if (alert.announcedAt !== null) await queueNotices(tx, alert, "acknowledged");
    await apply(tx, { audit: [{ action: "alert.acknowledge", subjectId: id, note, detail: { rule: alert.rule } }] });
    return { acknowledgedBy };
  });
}
