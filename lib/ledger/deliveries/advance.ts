import type { SQL } from "drizzle-orm";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import type { Step } from "@/lib/policy/delivery";
import type { Bars } from "@/lib/policy/gate";
import type { Fact } from "@/lib/policy/transition";
import { apply } from "../apply";
import { type Context, transact } from "../context";
import { inBatches, type PassLimits } from "../pass";
import { readBars } from "./bars";
import { lockDeliveries } from "./lock";
import { decide } from "./rules";

type FactFor = (delivery: DeliveryRow, bars: Bars) => Fact;

/** Locks these deliveries, puts a fact to each, and writes what follows. */
export async function advance(ctx: Context, ids: readonly string[], factFor: FactFor): Promise<Step<DeliveryRow>[]> {
  if (ids.length === 0) return [];
  return transact(ctx, async (tx) => {
    const [locked, bars] = [await lockDeliveries(tx, ids), await readBars(tx, ids)];
    const steps = locked.map((delivery) => decide(tx, delivery, factFor(delivery, bars.get(delivery.id) ?? {})));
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
  factFor: FactFor,
  limits: PassLimits = { until: ctx.clock.now() + MOST_MS },
): Promise<number> {
  return inBatches(ctx, limits, BATCH, async (size) => {
    const rows = condition
      ? await ctx.db.select({ id: deliveries.id }).from(deliveries).where(condition).limit(size)
      : [];
    const ids = rows.map(({ id }) => id);
    return (await advance(ctx, ids, factFor)).filter(({ before, after }) => before !== after).length;
  });
}
