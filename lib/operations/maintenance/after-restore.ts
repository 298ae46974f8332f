import { and, gt, inArray } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { firstIdAt } from "@/lib/base/ids";
import { advance } from "@/lib/ledger/advance";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { pause } from "@/lib/operations/review/pause";
import { failoverOrder, providerNamedBy, providerSkippedBy } from "@/lib/policy/routing";
import { streamOf } from "@/lib/settings/settings";

const BATCH = 1000;
const NOTE = "Restored from a backup. Resume once the messages in doubt have been looked at.";

/**
 * A restored ledger may be behind the provider. So sending is paused, and each message that was waiting is in doubt.
 * It is one transaction: no engine may find the ledger half marked.
 */
export function afterRestore(ctx: Context): Promise<{ inDoubt: number }> {
  return transact(ctx, async (tx) => {
    for (const name of tx.providers.keys()) await pause(tx, { kind: "provider", name }, NOTE);
    let inDoubt = 0;
    for (let after: string | undefined = firstIdAt(0); after; ) {
      const waiting = and(inArray(deliveries.state, ["pending_delivery", "sending"]), gt(deliveries.id, after));
      const rows: { id: string }[] = await tx.db
        .select({ id: deliveries.id })
        .from(deliveries)
        .where(waiting)
        .orderBy(deliveries.id)
        .limit(BATCH);
      await advance(
        tx,
        rows.map(({ id }) => id),
        ({ lane, stream, canary }) => {
          const order = failoverOrder(streamOf(tx.settings, stream), canary);
          const provider = providerNamedBy(lane) ?? order.find((name) => name !== providerSkippedBy(lane)) ?? "";
          return { kind: "restored", provider };
        },
      );
      inDoubt += rows.length;
      after = rows[BATCH - 1]?.id;
    }
    await apply(tx, { audit: [{ action: "ledger.restore", detail: { inDoubt } }] });
    return { inDoubt };
  });
}
