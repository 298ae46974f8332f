import { and, eq, lte, not } from "drizzle-orm";
import { anyId } from "@/db/database";
import { type AttemptRow, attempts } from "@/db/schema/attempts";
import { deliveries } from "@/db/schema/messages";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { requestOf } from "@/lib/policy/request";
import type { Finished } from "./send";
import { noReply } from "./send";
import { settle } from "./settle";
import { writeApart } from "./write-apart";

const LEASE_EXPIRED = noReply(
  "unknown",
  "No reply was recorded before the lease expired. The process may have stopped.",
);

interface Expired extends Pick<AttemptRow, "number" | "provider" | "probing" | "startedAt"> {
  id: string;
  dueAt: number | null;
}

async function endAttempts(tx: Context, expired: readonly Expired[]): Promise<void> {
  const now = tx.clock.now();
  const ids = expired.map(({ id }) => id);
  const locked = new Map((await lockDeliveries(tx, ids)).map((row) => [row.id, row]));
  const requests = new Map<string, Finished>();
  for (const { id, number, dueAt, provider, probing, ...attempt } of expired) {
    const delivery = locked.get(id);
    // Its reply, or a renewal, may have come in the meantime.
    if (delivery?.state !== "sending" || delivery.attemptCount !== number || delivery.dueAt !== dueAt) continue;
    // The attempt ended with its lease, however long the ledger then went without an engine.
    const startedAt = now - ((dueAt ?? now) - attempt.startedAt);
    const answers = [...(requests.get(requestOf(delivery))?.answers ?? []), { delivery, reply: LEASE_EXPIRED }];
    requests.set(requestOf(delivery), { provider, probing, startedAt, finishedAt: now, answers });
  }
  await settle(tx, [...requests.values()]);
}

/** Ends attempts whose process is gone. Their request may have left, so their outcome is unknown. */
export async function rescueLeases(ctx: Context, limit: number, inHand: readonly string[]): Promise<number> {
  // Guard: every lease that has run out is rescued.
  const expired = await ctx.db
    .select({
      id: deliveries.id,
      number: attempts.number,
      provider: attempts.provider,
      probing: attempts.probing,
      startedAt: attempts.startedAt,
      dueAt: deliveries.dueAt,
    })
    .from(deliveries)
    .innerJoin(attempts, and(eq(attempts.messageId, deliveries.id), eq(attempts.number, deliveries.attemptCount)))
    .where(
      and(eq(deliveries.state, "sending"), lte(deliveries.dueAt, ctx.clock.now()), not(anyId(deliveries.id, inHand))),
    )
    .limit(limit);
  if (expired.length === 0) return 0;
  const failed = await writeApart(expired, (some) => transact(ctx, (tx) => endAttempts(tx, some)));
  for (const [{ id }, error] of failed) ctx.log.error({ error, messageId: id }, "an expired lease could not be ended");
  return expired.length - failed.size;
}
