import { and, sql } from "drizzle-orm";
import { query } from "@/db/database";
import { suppressions } from "@/db/schema/suppressions";
import type { Subscription } from "@/lib/intake/messages/unsubscribe";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { isSuppressed, mailingOn } from "@/lib/ledger/suppressions/suppressed";
import { causesOf } from "@/lib/policy/suppression";
import { matching, STATES } from "./filter";
import { queueProviderLifts } from "./lift";

// What a recipient does on the unsubscribe page.

/** `blocked` is by something that is not the recipient's to lift here, such as a bounce. */
export type SubscriptionState = "subscribed" | "unsubscribed" | "blocked";

const theirUnsubscribe = (ctx: Context, { address, stream }: Subscription) =>
  and(STATES.standing, matching(ctx, { address, stream, reason: "unsubscribe" }));

export async function subscriptionState(ctx: Context, subscription: Subscription): Promise<SubscriptionState> {
  if ((await ctx.db.$count(suppressions, theirUnsubscribe(ctx, subscription))) > 0) return "unsubscribed";
  const hash = ctx.vault.hash("address", subscription.address.folded);
  const [row] = await query(
    ctx.db,
    sql`select ${isSuppressed(mailingOn(ctx, sql`${hash}`, subscription.stream))} as blocked`,
  );
  return row?.blocked ? "blocked" : "subscribed";
}

export async function unsubscribe(ctx: Context, { address, stream }: Subscription): Promise<void> {
  await transact(ctx, async (tx) => {
    const suppressed = await apply(tx, {
      suppress: [{ address, stream, reason: "unsubscribe", source: "recipient" }],
    });
    await apply(tx, { audit: suppressed.map((subjectId) => ({ action: "suppression.unsubscribe", subjectId })) });
  });
}

/** Takes back the unsubscribe from this stream, and no other cause. What it blocked is not sent. */
export async function resubscribe(ctx: Context, subscription: Subscription): Promise<void> {
  await transact(ctx, async (tx) => {
    const [entry] = await tx.db.select().from(suppressions).where(theirUnsubscribe(tx, subscription)).for("update");
    if (!entry) return;
    const keeping = causesOf(entry).filter(({ reason }) => reason !== "unsubscribe");
    await apply(tx, {
      lift: [{ entry, keeping }],
      audit: [{ action: "suppression.resubscribe", subjectId: entry.id }],
    });
    // Our own link lists nobody at a provider.
    if (keeping.length === 0 && causesOf(entry).some(({ source }) => source !== "recipient"))
      await queueProviderLifts(tx, [entry.id]);
  });
}
