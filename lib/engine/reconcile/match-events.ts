import { and, between, desc, eq, inArray, isNotNull, isNull, lte, or, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { type EventRow, events, receipts } from "@/db/schema/evidence";
import { type DeliveryRow, deliveries, messages } from "@/db/schema/messages";
import { links } from "@/db/schema/verifications";
import { MINUTE } from "@/lib/base/clock";
import { withoutCodes } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { lockMessages } from "@/lib/ledger/deliveries/lock";
import { hasCopies } from "@/lib/ledger/messages/copies";
import { erasedAmong } from "@/lib/ledger/removal/erased";
import { GIVE_UP_AFTER_MS } from "@/lib/policy/polling";
import { itemIdOf, messageIdOf } from "@/lib/policy/request";

/** An unmatched event stays pending this long, in case its receipt was being written as it arrived. */
const RECEIPT_RACE_MS = MINUTE;
/** The provider's clock is not ours, and may give whole seconds. */
const CLOCK_SLACK_MS = MINUTE;

/**
 * A bounce that comes after the delivery may name only its address. It is taken to be about the newest mail to that
 * address at that provider which has not failed yet: each mail to a dead mailbox bounces by itself.
 */
async function matchByAddress({ db }: Context, event: EventRow, matched: readonly EventRow[]): Promise<EventRow> {
  const { type, messageId, providerMessageId, addressHash, provider } = event;
  if (type !== "failed" || messageId || providerMessageId || !addressHash) return event;
  const at = event.occurredAt ?? event.receivedAt;
  const candidates = await db
    .select({ messageId: deliveries.id, round: deliveries.round })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      and(
        eq(messages.addressHash, addressHash),
        eq(deliveries.provider, provider),
        inArray(deliveries.evidence, ["accepted", "delivered"]),
        between(deliveries.roundStartedAt, at - GIVE_UP_AFTER_MS, at + CLOCK_SLACK_MS),
      ),
    )
    .orderBy(desc(deliveries.roundStartedAt), desc(deliveries.id))
    .limit(matched.length + 1);
  const hasFailed = (id: string): boolean => matched.some((other) => other.type === "failed" && other.messageId === id);
  return { ...event, ...candidates.find((one) => !hasFailed(one.messageId)) };
}

/** Locks events that are still to be applied, each with its message and round if they can be told. */
export async function takePending(tx: Context, limit: number): Promise<EventRow[]> {
  const rows = await tx.db
    .select({ event: events, messageId: receipts.messageId, round: receipts.round })
    .from(events)
    .leftJoin(
      receipts,
      and(eq(receipts.providerMessageId, events.providerMessageId), eq(receipts.provider, events.provider)),
    )
    .where(
      and(
        sql`${events.pending}`,
        or(
          isNotNull(events.messageId),
          isNotNull(receipts.messageId),
          isNull(events.providerMessageId),
          lte(events.receivedAt, tx.clock.now() - RECEIPT_RACE_MS),
        ),
      ),
    )
    .orderBy(events.receivedAt)
    .limit(limit)
    .for("update", { of: events, skipLocked: true });
  const taken: EventRow[] = [];
  for (const { event, messageId, round } of rows) {
    taken.push(await matchByAddress(tx, event.messageId ? event : { ...event, messageId, round }, taken));
  }
  return taken;
}

/** The ids of the messages whose events may quote a code: secret mail, and verifications by code. */
async function withCodes(
  { db }: Context,
  pending: readonly EventRow[],
  carriers: readonly DeliveryRow[],
): Promise<Set<string | null>> {
  const diagnosed = new Set(pending.filter(({ diagnostic }) => diagnostic).map(({ messageId }) => messageId));
  const verifying = carriers
    .filter(({ id, verificationId }) => verificationId && diagnosed.has(id))
    .map(({ id }) => id);
  const byCode =
    verifying.length === 0
      ? []
      : await db
          .select({ id: links.messageId })
          .from(links)
          .where(and(anyId(links.messageId, verifying), isNotNull(links.codeHash)));
  return new Set([...carriers.filter(({ secret }) => secret), ...byCode].map(({ id }) => id));
}

export interface Addressed {
  taken: EventRow[];
  locked: DeliveryRow[];
  /** Deliveries of which nothing is known yet, each with an event about its item. */
  inferred: [DeliveryRow, EventRow][];
}

/** Locks the events' messages. An event about mail with copies goes to the delivery of the address that it names. */
export async function lockAddressees(tx: Context, pending: readonly EventRow[]): Promise<Addressed> {
  const locked = await lockMessages(
    tx,
    pending.flatMap(({ messageId }) => messageId ?? []),
  );
  const secret = await withCodes(tx, pending, locked);
  const shared = locked.filter(hasCopies);
  const erased = await erasedAmong(
    tx,
    shared.length > 0 ? pending.flatMap(({ addressHash }) => addressHash ?? []) : [],
  );
  const inferred: Addressed["inferred"] = [];
  const taken = pending.map((event) => {
    const { messageId, addressHash, diagnostic, round } = event;
    if (diagnostic && secret.has(messageId)) return { ...event, diagnostic: withoutCodes(diagnostic) };
    // The delivery that an item is named after may have been erased.
    const carrier =
      shared.find(({ id }) => id === messageId) ?? shared.find(({ itemId }) => itemId && itemId === messageId);
    if (!carrier) return event;
    const itemId = carrier.id === messageId && carrier.round === round ? itemIdOf(carrier) : messageId;
    for (const one of shared)
      if (one.itemId === itemId && one.round === round && one.evidence === null) inferred.push([one, event]);
    const named = shared.find((one) => messageIdOf(one) === messageIdOf(carrier) && one.addressHash === addressHash);
    return { ...event, messageId: named?.id ?? (erased.has(addressHash ?? "") ? null : carrier.id) };
  });
  return { taken, locked, inferred };
}
