import { and, eq } from "drizzle-orm";
import { anyId } from "@/db/database";
import { bulkActions, bulkItems } from "@/db/schema/bulk";
import { deliveries } from "@/db/schema/messages";
import { filterCondition } from "@/lib/intake/messages/filter";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/lock";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { carryOut } from "./act";
import { type BulkOrder, tally } from "./bulk";
import { planAction } from "./plan";
import { changedMeanwhile } from "./refusals";

const BATCH = 200;

/** One batch of the oldest running action, committed with its progress. Null if none is running. */
async function runBatch(system: Context): Promise<number | null> {
  const { db } = system;
  const [action] = await db
    .select()
    .from(bulkActions)
    .where(eq(bulkActions.state, "running"))
    .orderBy(bulkActions.id)
    .limit(1)
    .for("update", { skipLocked: true });
  if (!action) return null;
  const { actor, filter, ...asked } = system.vault.open<BulkOrder>(action.order);
  const tx = { ...system, actor };
  const items = await db
    .select()
    .from(bulkItems)
    .where(eq(bulkItems.actionId, action.id))
    .orderBy(bulkItems.messageId)
    .limit(BATCH);
  const ids = items.map(({ messageId }) => messageId);
  const locked = await lockDeliveries(tx, ids);
  const matching = await db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(anyId(deliveries.id, ids), filterCondition(tx, filter)));

  // Consent to a duplicate covers a message as it was when the action was ordered, not a send that came after.
  const rows = locked.filter(
    ({ id, version }) =>
      matching.some((row) => row.id === id) &&
      (!asked.acceptDuplicateRisk || items.some((item) => item.messageId === id && item.version === version)),
  );
  const { planned, refused } = await planAction(tx, rows, asked);
  await carryOut(tx, planned, asked, action.id);
  await db.delete(bulkItems).where(and(eq(bulkItems.actionId, action.id), anyId(bulkItems.messageId, ids)));
  const skippedBy = tally(action.skippedBy, [
    ...refused,
    ...Array.from({ length: items.length - rows.length }, changedMeanwhile),
  ]);
  await db
    .update(bulkActions)
    .set({ done: action.done + planned.length, skippedBy, state: items.length < BATCH ? "done" : "running" })
    .where(eq(bulkActions.id, action.id));
  return items.length;
}

/** Carries out bulk actions. A retry only queues its messages, so the sends obey pacing like any other. */
export async function runBulkActions(ctx: Context, limits: PassLimits): Promise<Counts> {
  let messages = 0;
  while (hasTime(ctx, limits)) {
    const handled = await transact(ctx, runBatch);
    if (handled === null) break;
    messages += handled;
    ctx.wake();
  }
  return { messages };
}
