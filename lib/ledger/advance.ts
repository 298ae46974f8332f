import { and, isNull, type SQL } from "drizzle-orm";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import type { Step } from "@/lib/policy/delivery";
import type { Fact } from "@/lib/policy/transition";
import { apply } from "./apply";
import { type Context, transact } from "./context";
import { notAllowedAmong } from "./guard";
import { lockDeliveries } from "./lock";
import { inBatches, type PassLimits } from "./pass";
import { decide } from "./rules";
import { suppressedAmong } from "./suppressed";

/** Locks these messages, puts a fact to each, and writes what follows. */
export async function advance(
  ctx: Context,
  ids: readonly string[],
  factFor: (delivery: DeliveryRow) => Fact,
): Promise<Step<DeliveryRow>[]> {
  if (ids.length === 0) return [];
  return transact(ctx, async (tx) => {
    const steps = (await lockDeliveries(tx, ids)).map((delivery) => decide(tx, delivery, factFor(delivery)));
    await apply(tx, { steps });
    return steps;
  });
}

const BATCH = 500;
/** So that a great many cannot keep the caller from its other work. The rest wait for its next call. */
const MOST_MS = SECOND;

/** Puts a fact to the messages that meet a condition, which the fact must end. Gives the number that it changed. */
export function advanceWhere(
  ctx: Context,
  condition: SQL | undefined,
  factFor: (delivery: DeliveryRow) => Fact,
  limits: PassLimits = { until: ctx.clock.now() + MOST_MS },
): Promise<number> {
  return inBatches(ctx, limits, BATCH, async (size) => {
    const rows = condition
      ? await ctx.db
          .select({ id: deliveries.id })
          .from(deliveries)
          .where(and(condition, isNull(deliveries.leadId)))
          .limit(size)
      : [];
    const ids = rows.map(({ id }) => id);
    return (await advance(ctx, ids, factFor)).filter(({ before, after }) => before !== after).length;
  });
}

/** Puts these messages to the checks that come before every attempt. */
export async function checkAddresses(ctx: Context, ids: readonly string[]): Promise<Step<DeliveryRow>[]> {
  if (ids.length === 0) return [];
  const [suppressed, notAllowed] = [await suppressedAmong(ctx, ids), await notAllowedAmong(ctx, ids)];
  return advance(ctx, ids, ({ id }) => ({
    kind: "check",
    suppressed: suppressed.has(id),
    notAllowed: notAllowed.has(id),
  }));
}
