import { and, eq, isNull } from "drizzle-orm";
import { insertRows } from "@/db/rows";
import { type LiftRow, lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/lock";
import { liftAtProvidersNow } from "./lift-at-providers";
import { getSuppression } from "./list";
import type { SuppressionView } from "./view";

/** Mailing someone who reported us as spam risks the sender's reputation, and in places breaks the law. */
export const mayLiftComplaints = ({ actor }: Context): boolean => actor.permissions.includes("admin");

/** Stores what is left to do in the lift's own transaction, so that a crash or an outage cannot lose it. */
export async function queueProviderLifts(
  tx: Context,
  ids: readonly string[],
  bulk?: { id: string; retry: boolean },
): Promise<void> {
  const rest = {
    bulkLiftId: bulk?.id ?? null,
    retryWaiting: bulk?.retry ?? false,
    dueAt: tx.clock.now(),
    attemptCount: 0,
    providers: [],
    retryBy: null,
  };
  await tx.db.execute(
    insertRows(
      lifts,
      ids.map((id): LiftRow => ({ id, ...rest })),
    ),
  );
}

/**
 * Lifts the entry here and then at each provider, and gives it back with what they answered. Inside a caller's
 * transaction, or if a provider cannot be reached, the background pass does the second part.
 */
export async function liftSuppression(ctx: Context, id: string, note?: string): Promise<SuppressionView> {
  await transact(ctx, async (tx) => {
    const standing = and(eq(suppressions.id, id), isNull(suppressions.liftedAt));
    const [entry] = isId(id) ? await tx.db.select().from(suppressions).where(standing).for("update") : [];
    if (!entry) throw noSuch("standing suppression");
    if (entry.reason === "complaint" && !mayLiftComplaints(tx)) {
      throw new Problem("forbidden", "This person reported our mail as spam. Only an admin can lift a complaint.");
    }
    await apply(tx, {
      lift: [id],
      audit: [
        { action: "suppression.lift", subjectId: id, note, detail: { reason: entry.reason, stream: entry.stream } },
      ],
    });
    if (!entry.observed) await queueProviderLifts(tx, [id]);
  });
  if (!ctx.inTransaction) await liftAtProvidersNow(ctx, id);
  return getSuppression(ctx, id);
}
