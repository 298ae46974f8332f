import { and, isNotNull, isNull } from "drizzle-orm";
import { type EventRow, events } from "@/db/schema/evidence";
import { parseAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";
import { hasTime, type PassLimits } from "@/lib/ledger/pass";
import { erasedAmong } from "@/lib/ledger/removal/erased";
import type { NewSuppression } from "@/lib/ledger/suppressions/write-suppressions";
import { partsOf } from "@/lib/policy/apps";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import type { ListedSuppression } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";

/** A bounce or a complaint about mail that was erased still suppresses, as a hash. These events matched no message. */
export async function suppressionsOfErased(
  tx: Context,
  unmatched: readonly EventRow[],
  reasonIn: (event: EventRow) => SuppressionReason | null,
): Promise<NewSuppression[]> {
  const erased = await erasedAmong(
    tx,
    unmatched.flatMap(({ addressHash }) => addressHash ?? []),
  );
  return unmatched.flatMap((event) => {
    const [erasure, reason] = [erased.get(event.addressHash ?? ""), reasonIn(event)];
    if (!erasure || !reason) return [];
    const mailedOn = erasure.streams.length > 0 ? erasure.streams : Object.keys(tx.settings.streams);
    const observed = mailedOn.every((name) => streamOf(tx.settings, partsOf(name).name).suppression === "observe");
    // Which of their messages it is about is not known any more.
    return (reason === "invalid_recipient" ? [null] : mailedOn).map(
      (stream): NewSuppression => ({
        address: { hash: erasure.addressHash },
        reason,
        stream,
        source: "event",
        observed,
        causedAt: event.occurredAt ?? erasure.erasedAt,
      }),
    );
  });
}

/** An event that named an address, of which only the hash was stored. */
export const isAboutErased = and(isNull(events.recipient), isNotNull(events.addressHash));

/** A provider cannot be asked about an address that is not known, so its list is read for the hash. */
export async function listedByHash(
  ctx: Context,
  list: AsyncIterable<ListedSuppression>,
  hash: string,
  limits: PassLimits,
): Promise<SuppressionReason | null> {
  for await (const { address, reason } of list) {
    if (ctx.vault.hash("address", parseAddress(address)?.folded ?? "") === hash) return reason;
    if (!hasTime(ctx, limits)) break;
  }
  return null;
}
