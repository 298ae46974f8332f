import type { DeliveryRow } from "@/db/schema/messages";
import type { Step } from "@/lib/policy/delivery";
import type { Fact } from "@/lib/policy/transition";
import { apply } from "./apply";
import { type Context, transact } from "./context";
import { lockDeliveries } from "./lock";
import { decide } from "./rules";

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
