import { and, eq, isNull, lte, ne, not, or } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { decide } from "@/lib/ledger/deliveries/rules";

/** Closes what has been in review for its stream's `closeReviewAfter`, and gives how many. */
export async function closeLapsed(ctx: Context, most: number): Promise<number> {
  const overdue = Object.entries(ctx.settings.streams).flatMap(([stream, { closeReviewAfter }]) =>
    closeReviewAfter === undefined
      ? []
      : and(eq(deliveries.stream, stream), lte(deliveries.changedAt, ctx.clock.now() - closeReviewAfter)),
  );
  if (overdue.length === 0) return 0;
  const found = await ctx.db
    .select({ id: deliveries.id, version: deliveries.version })
    .from(deliveries)
    .where(
      and(
        eq(deliveries.state, "needs_review"),
        or(...overdue),
        // Doubt needs a person, unroutable mail goes by itself, and behind a verification someone is locked out.
        not(deliveries.inDoubt),
        ne(deliveries.reason, "unroutable"),
        isNull(deliveries.verificationId),
      ),
    )
    .limit(most);
  if (found.length === 0) return 0;
  const versions = new Map(found.map(({ id, version }) => [id, version]));
  return transact(ctx, async (tx) => {
    const untouched = (await lockDeliveries(tx, [...versions.keys()])).filter(
      ({ id, version }) => versions.get(id) === version,
    );
    await apply(tx, {
      steps: untouched.map((row) => decide(tx, row, { kind: "close", reason: "lapsed" })),
      audit: untouched.map(({ id, state, reason }) => ({
        action: "message.lapse",
        subjectId: id,
        detail: { state, reason },
      })),
    });
    return untouched.length;
  });
}
