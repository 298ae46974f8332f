import { and, isNull } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { type EventRow, events } from "@/db/schema/evidence";
import type { DeliveryRow } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";
import { hasCopies } from "@/lib/ledger/messages/copies";
import type { Lift } from "@/lib/ledger/suppressions/write-suppressions";
import type { Evidence, Step } from "@/lib/policy/delivery";
import { type Testimony, weigh } from "@/lib/policy/evidence";
import { type Cause, causesOf } from "@/lib/policy/suppression";

export interface Verdict {
  delivery: DeliveryRow;
  round: number;
  strongest: Testimony & { event: EventRow };
  overruled: (Testimony & { event: EventRow })[];
}

/** A forwarded mail bounces for another address. Where there are copies, an event that names none could be anyone's. */
export const isAbout = ({ addressHash }: EventRow, delivery: DeliveryRow): boolean =>
  addressHash === null ? !hasCopies(delivery) : addressHash === delivery.addressHash;

/** It is filed under one of its item's deliveries, for want of an address. */
const isAnyones = ({ addressHash }: EventRow, delivery: DeliveryRow): boolean =>
  addressHash === null && hasCopies(delivery);

function caveatOf(event: EventRow, delivery: DeliveryRow): Testimony["caveat"] {
  // A failure that may be anyone's yields to word that this address has its mail.
  if (event.type === "failed" && isAnyones(event, delivery)) return "temporary_bare";
  return event.caveat;
}

/** Every event proves at least that the provider took the mail. */
function evidenceIn(event: EventRow, delivery: DeliveryRow): Evidence {
  const { type, failure } = event;
  if (type === "delivered" || type === "complained" || type === "unsubscribed")
    return isAnyones(event, delivery) ? "accepted" : "delivered";
  if (type !== "failed" || failure === null) return "accepted";
  return failure === "invalid_recipient" && !isAbout(event, delivery) ? "refused" : failure;
}

/** What each round's events add up to. Earlier events matter only where there is a failure, so most mail costs no query. */
export async function weighEvents(
  { db }: Context,
  taken: readonly EventRow[],
  locked: readonly DeliveryRow[],
): Promise<Verdict[]> {
  const failing = new Set(taken.flatMap(({ type, messageId }) => (type === "failed" ? messageId : [])));
  const ids = locked.filter(({ id, statusClass }) => failing.has(id) || statusClass === "bounce").map(({ id }) => id);
  const stored = ids.length > 0 ? await db.select().from(events).where(anyId(events.messageId, ids)) : [];
  const all = [...new Map([...stored, ...taken].map((event) => [event.keyHash, event])).values()];
  return locked.flatMap((delivery) => {
    const own = all.filter(({ messageId }) => messageId === delivery.id);
    return [...new Set(own.flatMap(({ round }) => round ?? []))].flatMap((round) => {
      const { strongest, overruled } = weigh(
        own
          .filter((event) => event.round === round)
          .map((event) => ({
            event,
            evidence: evidenceIn(event, delivery),
            caveat: caveatOf(event, delivery),
            hasDiagnostic: event.diagnostic !== null,
            at: event.occurredAt ?? event.receivedAt,
          })),
      );
      return strongest ? { delivery, round, strongest, overruled } : [];
    });
  });
}

/** A bare label may have suppressed an address before the diagnostic came. That one cause is taken back. */
export async function overruledSuppressions({ db }: Context, steps: readonly Step<DeliveryRow>[]): Promise<Lift[]> {
  const corrected = steps
    .filter(({ before, after }) => before.evidence === "invalid_recipient" && after.evidence !== before.evidence)
    .map(({ after }) => after);
  if (corrected.length === 0) return [];
  const addresses = corrected.map(({ addressHash }) => addressHash);
  const entries = await db
    .select()
    .from(suppressions)
    .where(and(anyText(suppressions.addressHash, addresses), isNull(suppressions.liftedAt)))
    .orderBy(suppressions.id)
    .for("update");
  const isOverruled = ({ source, reason, messageId }: Cause): boolean =>
    source === "event" && reason === "invalid_recipient" && corrected.some(({ id }) => id === messageId);
  return entries
    .filter((entry) => causesOf(entry).some(isOverruled))
    .map((entry) => ({ entry, keeping: causesOf(entry).filter((cause) => !isOverruled(cause)) }));
}
