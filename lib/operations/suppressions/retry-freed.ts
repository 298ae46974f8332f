import { and, eq, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import type { Actor } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { carryOutAll } from "@/lib/operations/review/act";
import { startBulkAction } from "@/lib/operations/review/bulk";
import { planAction } from "@/lib/operations/review/plan";
import { freedBy } from "./blocked";

// Mail is retried once every provider has let go of its address. Any sooner, the provider would drop it and we would
// suppress the address again.

const BATCH = 2000;

export const KEPT_BY_A_PROVIDER = sql<boolean>`${lifts.providers} @> '[{"lifted": false}]'`;

const IS_READY = and(sql`${lifts.retryWaiting}`, isNull(lifts.dueAt));

const actingFor = (tx: Context, asker: Omit<Actor, "permissions">): Context => ({
  ...tx,
  actor: { ...asker, permissions: ["operate"] },
});

/** Marks lifts as dealt with, and gives the messages that they free. */
async function takeFreed(tx: Context, ids: readonly string[]): Promise<string[]> {
  const taken = await tx.db
    .update(lifts)
    .set({ retryWaiting: false })
    .where(anyId(lifts.id, ids))
    .returning({ id: lifts.id, kept: KEPT_BY_A_PROVIDER });
  const free = taken.filter(({ kept }) => !kept).map(({ id }) => id);
  return freedBy(tx, anyId(suppressions.id, free));
}

/** Retries what one entry blocked, if one that was lifted by itself is ready. Gives the number of entries dealt with. */
export async function retryAfterLift(tx: Context, only?: SQL): Promise<number> {
  const [lift] = await tx.db
    .select()
    .from(lifts)
    .where(and(IS_READY, isNotNull(lifts.retryBy), only))
    .limit(1)
    .for("update", { skipLocked: true });
  if (!lift?.retryBy) return 0;
  const asked = { action: "retry", note: "After its suppression was lifted." } as const;
  const locked = await lockDeliveries(tx, await takeFreed(tx, [lift.id]));
  await carryOutAll(actingFor(tx, lift.retryBy), await planAction(tx, locked, asked), asked);
  return 1;
}

/** Orders a retry of these messages, as part of a bulk lift. */
export async function retryInBulk(tx: Context, bulkLiftId: string, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const { id } = await startBulkAction(tx, {
    action: "retry",
    // With the reasons, so that a message which somebody has sent meanwhile is passed over.
    filter: { ids, reason: ["suppressed", "invalid_recipient", "provider_suppressed"] },
    withoutCopies: true,
    note: "After a bulk lift of suppressions.",
  });
  await tx.db
    .update(bulkLifts)
    .set({ bulkActionIds: sql`${bulkLifts.bulkActionIds} || ${id}::uuid` })
    .where(eq(bulkLifts.id, bulkLiftId));
}

/** The same as `retryAfterLift` for a batch of a bulk lift's entries. */
export async function retryAfterBulkLift(tx: Context): Promise<number> {
  const [order] = await tx.db
    .select()
    .from(bulkLifts)
    .where(
      eq(
        bulkLifts.id,
        tx.db
          .select({ id: lifts.bulkLiftId })
          .from(lifts)
          .where(and(IS_READY, isNull(lifts.retryBy)))
          .limit(1),
      ),
    )
    .for("update");
  if (!order) return 0;
  const ready = await tx.db
    .select({ id: lifts.id })
    .from(lifts)
    .where(and(IS_READY, eq(lifts.bulkLiftId, order.id)))
    .limit(BATCH);
  const freed = await takeFreed(
    tx,
    ready.map(({ id }) => id),
  );
  await retryInBulk(
    actingFor(tx, { kind: order.actorKind, id: order.actorId, name: order.actorName }),
    order.id,
    freed,
  );
  return ready.length;
}
