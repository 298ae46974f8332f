import { and, eq, lte } from "drizzle-orm";
import { verifications } from "@/db/schema/verifications";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerifications } from "@/lib/ledger/deliveries/lock";
import { transitionVerification } from "@/lib/policy/verification";

/** Stores expiry, which readers already see, so that the app hears of it. */
export async function expireVerifications(ctx: Context, limit: number): Promise<number> {
  const now = ctx.clock.now();
  const due = await ctx.db
    .select({ id: verifications.id })
    .from(verifications)
    .where(and(eq(verifications.status, "pending"), lte(verifications.expiresAt, now)))
    .limit(limit);
  if (due.length === 0) return 0;
  await transact(ctx, async (tx) => {
    const locked = await lockVerifications(
      tx,
      due.map(({ id }) => id),
    );
    await apply(tx, {
      verifications: locked.map((before) => ({ before, after: transitionVerification(before, { kind: "time" }, now) })),
    });
  });
  return due.length;
}
