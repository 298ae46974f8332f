import { and, eq, isNull, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { type Context, transact } from "@/lib/ledger/context";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { blockedBy } from "@/lib/operations/suppressions/blocked";
import { keptByAProvider } from "@/lib/operations/suppressions/bulk-lift";
import { liftDueAtProviders } from "@/lib/operations/suppressions/lift-at-providers";
import { startBulkAction } from "./bulk";

const BATCH = 200;

/**
 * Retries what a batch of lifted entries blocked, once every provider has let go of them. Any sooner, the provider
 * would drop the mail and we would suppress the address again. Gives the number of entries dealt with.
 */
async function retryBlocked(tx: Context): Promise<number> {
  const isReady = and(sql`${lifts.retryWaiting}`, isNull(lifts.dueAt));
  const [first] = await tx.db.select().from(lifts).where(isReady).limit(1);
  const [order] = first?.bulkLiftId
    ? await tx.db.select().from(bulkLifts).where(eq(bulkLifts.id, first.bulkLiftId)).for("update")
    : [];
  if (!order) return 0;
  const ready = await tx.db
    .select({ id: lifts.id, kept: keptByAProvider })
    .from(lifts)
    .where(and(isReady, eq(lifts.bulkLiftId, order.id)))
    .limit(BATCH);
  await tx.db
    .update(lifts)
    .set({ retryWaiting: false })
    .where(
      anyId(
        lifts.id,
        ready.map(({ id }) => id),
      ),
    );

  const blocked = await blockedBy(
    tx,
    anyId(
      suppressions.id,
      ready.filter(({ kept }) => !kept).map(({ id }) => id),
    ),
  );
  if (blocked.length > 0) {
    const actor = {
      kind: order.actorKind,
      id: order.actorId,
      name: order.actorName,
      permissions: ["operate"],
    } as const;
    const filter = { ids: blocked.map(({ id }) => id) };
    const { id } = await startBulkAction(
      { ...tx, actor },
      { action: "retry", filter, note: "After a bulk lift of suppressions." },
    );
    await tx.db
      .update(bulkLifts)
      .set({ bulkActionIds: [...order.bulkActionIds, id] })
      .where(eq(bulkLifts.id, order.id));
  }
  return ready.length;
}

/** Finishes lifts: takes each address off the providers' own lists, then retries its mail where that was asked for. */
export async function runLifts(ctx: Context, limits: PassLimits): Promise<Counts> {
  const counts = { asked: 0, released: 0 };
  while (hasTime(ctx, limits)) {
    const asked = await liftDueAtProviders(ctx, limits, BATCH);
    const released = await transact(ctx, retryBlocked);
    counts.asked += asked;
    counts.released += released;
    if (asked + released === 0) break;
  }
  return counts;
}
