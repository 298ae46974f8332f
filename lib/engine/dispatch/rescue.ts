import { and, eq, lte } from "drizzle-orm";
import { attempts } from "@/db/schema/attempts";
import { deliveries } from "@/db/schema/messages";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/lock";
import { noReply } from "./send";
import { settle } from "./settle";

const LEASE_EXPIRED = noReply(
  "unknown",
  "No reply was recorded before the lease expired. The process may have stopped.",
);

/** Ends attempts whose process is gone. Their request may have left, so their outcome is unknown. */
export async function rescueLeases(ctx: Context, limit: number): Promise<number> {
  const now = ctx.clock.now();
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
    .where(and(eq(deliveries.state, "sending"), lte(deliveries.dueAt, now)))
    .limit(limit);
  if (expired.length === 0) return 0;
  await transact(ctx, async (tx) => {
    const locked = new Map(
      (
        await lockDeliveries(
          tx,
          expired.map(({ id }) => id),
        )
      ).map((row) => [row.id, row]),
    );
    const results = expired.flatMap(({ id, number, dueAt, ...attempt }) => {
      const delivery = locked.get(id);
      // Its reply, or a renewal, may have come in the meantime.
      if (delivery?.state !== "sending" || delivery.attemptCount !== number || delivery.dueAt !== dueAt) return [];
      // The attempt ended with its lease, however long the ledger then went without an engine.
      const startedAt = now - ((dueAt ?? now) - attempt.startedAt);
      return [
        {
          ...attempt,
          startedAt,
          delivery,
          reply: LEASE_EXPIRED,
          finishedAt: now,
          asked: false,
          to: null,
          accountId: null,
        },
      ];
    });
    await settle(tx, results);
  });
  return expired.length;
}
