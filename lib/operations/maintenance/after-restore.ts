import { and, gt, sql } from "drizzle-orm";
import { at } from "@/db/database";
import type { DeliveryRow } from "@/db/schema/messages";
import { deliveries } from "@/db/schema/messages";
import { firstIdAt } from "@/lib/base/ids";
import { isFirstPriority } from "@/lib/engine/dispatch/plan";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { lockMessages } from "@/lib/ledger/deliveries/lock";
import { decide } from "@/lib/ledger/deliveries/rules";
import { pause } from "@/lib/operations/review/pause";
import type { Bars } from "@/lib/policy/gate";
import { membersWith, nameOfItem } from "@/lib/policy/request";
import { providersOn } from "@/lib/policy/routing";
import type { Fact } from "@/lib/policy/transition";
import { streamOf } from "@/lib/settings/settings";

const BATCH = 1000;
const NOTE = "Restored from a backup. Resume once the messages in doubt have been looked at.";

/** A batch goes under a key of its own, which the ledger has lost. Mail that has a request of its own keeps that. */
const couldBeBatched = (
  { providers, settings }: Context,
  { stream, secret, roundStartedAt, batchId }: DeliveryRow,
  provider: string,
): boolean =>
  (providers.get(provider)?.abilities.batchSize ?? 1) > 1 &&
  !secret &&
  !isFirstPriority(settings, stream) &&
  (roundStartedAt === null || batchId !== null);

/** What the lost history may have done with a delivery that is due, whose message's addresses are `everyone`. */
function factOf(tx: Context, delivery: DeliveryRow, everyone: readonly DeliveryRow[], bars: Bars = {}): Fact {
  const providers = providersOn(streamOf(tx.settings, delivery.stream), delivery);
  const provider = (delivery.state === "sending" ? delivery.provider : null) ?? providers[0] ?? "";
  const members =
    delivery.kind && delivery.roundStartedAt === null ? membersWith(delivery, everyone, tx.clock.now()) : [delivery];
  const { batchId, requestSize } = delivery;
  // Guard: the lost history may have used any provider on the route.
  const hadOneWay = providers.length === 1 && !couldBeBatched(tx, delivery, provider);
  return {
    kind: "restored",
    provider,
    // Newer mail of its group may have gone too, and a repeat must not arrive after that.
    certain: (delivery.inDoubt || hadOneWay) && !bars.superseded,
    itemId: nameOfItem(members),
    batchId,
    requestSize: delivery.roundStartedAt === null ? members.length : requestSize,
  };
}

/**
 * A restored ledger may be behind the provider. So sending is paused, and all mail that is due is in doubt.
 * It is one transaction: no engine may find the ledger half marked.
 */
export function afterRestore(ctx: Context): Promise<{ inDoubt: number }> {
  return transact(ctx, async (tx) => {
    for (const name of tx.providers.keys()) await pause(tx, { kind: "provider", name }, NOTE);
    const now = tx.clock.now();
    const isDue = sql`(state = 'sending' or state = 'pending_delivery' and due_at <= ${at(now)})`;
    const doubted = new Set<string>();
    for (let after: string | undefined = firstIdAt(0); after; ) {
      const page: { id: string }[] = await tx.db
        .select({ id: deliveries.id })
        .from(deliveries)
        .where(and(isDue, gt(deliveries.id, after)))
        .orderBy(deliveries.id)
        .limit(BATCH);
      const everyone = await lockMessages(
        tx,
        page.map(({ id }) => id),
      );
      const due = everyone.filter(
        ({ id, state, dueAt }) =>
          !doubted.has(id) && (state === "sending" || (state === "pending_delivery" && (dueAt ?? now) <= now)),
      );
      const bars = await readBars(
        tx,
        due.map(({ id }) => id),
      );
      await apply(tx, {
        steps: due.map((delivery) =>
          decide(tx, delivery, factOf(tx, delivery, everyone, bars.get(delivery.id)), { now }),
        ),
      });
      for (const { id } of due) doubted.add(id);
      after = page[BATCH - 1]?.id;
    }
    await apply(tx, { audit: [{ action: "ledger.restore", detail: { inDoubt: doubted.size } }] });
    return { inDoubt: doubted.size };
  });
}
