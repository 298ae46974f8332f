import type { SQL } from "drizzle-orm";
import { and, eq, ne, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { bulkActions, bulkItems } from "@/db/schema/bulk";
import { deliveries } from "@/db/schema/messages";
import { filterCondition } from "@/lib/intake/messages/filter";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { withCompany } from "@/lib/ledger/messages/copies";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { carryOutAll } from "./act";
import { type BulkOrder, NOT_COUNTED, tally } from "./bulk";
import { preparePlans } from "./plan";

const BATCH = 200;
const isRunning = ne(bulkActions.state, "done");

/** One batch of the action whose turn it is, committed with its progress. Null if none is running. */
async function runBatch(system: Context): Promise<number | null> {
  const { db } = system;
  const [action] = await db
    .select()
    .from(bulkActions)
    .where(isRunning)
    .orderBy(bulkActions.turn, bulkActions.id)
    .limit(1)
    .for("update", { skipLocked: true });
  if (!action) return null;
  const { actor, filter, selection, ...asked } = system.vault.open<BulkOrder>(action.order);
  const tx = { ...system, actor };
  const listed = (more?: SQL) =>
    db
      .select()
      .from(bulkItems)
      .where(and(eq(bulkItems.actionId, action.id), more));
  const page = await listed().orderBy(bulkItems.messageId).limit(BATCH);
  const first = await db
    .select()
    .from(deliveries)
    .where(
      anyId(
        deliveries.id,
        page.map(({ messageId }) => messageId),
      ),
    );
  // Those that share a content or a request are locked, and if they are listed decided, together.
  const company = (await withCompany(tx, first)).map(({ id }) => id);
  const items = [...page, ...(await listed(anyId(bulkItems.messageId, company)))];
  const ids = [...new Set(items.map(({ messageId }) => messageId))];
  const locked = await lockDeliveries(tx, company);
  const matching = await db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(anyId(deliveries.id, ids), filterCondition(tx, filter)));

  // A preview, like consent to a duplicate, covers a message as it was then, and not a send that came after.
  const exact = selection !== undefined || asked.acceptDuplicateRisk;
  const versions = new Map(items.map(({ messageId, version }) => [messageId, version]));
  const matches = new Set(matching.map(({ id }) => id));
  const rows = locked.filter(
    ({ id, version }) =>
      matches.has(id) && (!exact || versions.get(id) === version || versions.get(id) === NOT_COUNTED),
  );
  const planFor = await preparePlans(tx, rows, asked);
  const counted = planFor(rows.filter(({ id }) => versions.get(id) !== NOT_COUNTED));
  const uncounted = planFor(rows.filter(({ id }) => versions.get(id) === NOT_COUNTED));
  const plan = { ...counted, refused: new Map([...counted.refused, ...uncounted.refused]) };
  await carryOutAll(tx, plan, asked, action.id);
  await db.delete(bulkItems).where(and(eq(bulkItems.actionId, action.id), anyId(bulkItems.messageId, ids)));

  const taken = new Set(plan.planned.map(({ step }) => step.before.id));
  const skipped = ids.filter((id) => !taken.has(id)).map((id) => plan.refused.get(id)?.code ?? "wrong_state");
  await db
    .update(bulkActions)
    .set({
      done: action.done + taken.size,
      skippedBy: tally(action.skippedBy, skipped),
      state: page.length < BATCH ? "done" : action.state,
      turn: sql`(select max(turn) + 1 from ${bulkActions} where ${isRunning})`,
    })
    .where(eq(bulkActions.id, action.id));
  return ids.length;
}

/** Carries out bulk actions, a batch of each in turn. A retry only queues its messages, so the sends obey pacing like any other. */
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
