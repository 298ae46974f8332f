import type { EventRow } from "@/db/schema/evidence";
import type { Context } from "@/lib/ledger/context";
import { erasedAmong } from "@/lib/ledger/erased";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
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
    const observed = mailedOn.every((name) => streamOf(tx.settings, name).suppression === "observe");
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
