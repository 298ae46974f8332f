import { and, eq, isNotNull, isNull, lte, or, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { type EventRow, events, receipts } from "@/db/schema/evidence";
import { type DeliveryRow, messages } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { MINUTE } from "@/lib/base/clock";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/lock";
import { writeReceipts } from "@/lib/ledger/receipts";
import { decide } from "@/lib/ledger/rules";
import { markEventsApplied } from "@/lib/ledger/write-events";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import { EVIDENCE, type Evidence } from "@/lib/policy/delivery";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { streamOf } from "@/lib/settings/settings";
import { suppressionsOfErased } from "./erased-mail";

/** An unmatched event stays pending this long, in case its receipt was being written as it arrived. */
const RECEIPT_RACE_MS = MINUTE;

async function takePending({ db, clock }: Context, limit: number): Promise<EventRow[]> {
  const rows = await db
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
          lte(events.receivedAt, clock.now() - RECEIPT_RACE_MS),
        ),
      ),
    )
    .orderBy(events.receivedAt)
    .limit(limit)
    .for("update", { of: events, skipLocked: true });
  return rows.map(({ event, messageId, round }) => (event.messageId ? event : { ...event, messageId, round }));
}

/** Every event proves at least that the provider took the mail. */
function evidenceIn({ type, failure, addressHash }: EventRow, delivery: DeliveryRow): Evidence {
  if (type === "delivered" || type === "complained" || type === "unsubscribed") return "delivered";
  if (type !== "failed" || failure === null) return "accepted";
  // A forwarded mail bounces for another address, which says nothing against this one.
  return failure === "invalid_recipient" && addressHash !== null && addressHash !== delivery.addressHash
    ? "refused"
    : failure;
}

function suppressionReasonIn({ type, failure }: EventRow): SuppressionReason | null {
  if (type === "failed") return failure === "invalid_recipient" ? failure : null;
  return ({ complained: "complaint", unsubscribed: "unsubscribe" } as const)[type as string as "complained"] ?? null;
}

async function suppressionsFrom(
  tx: Context,
  taken: readonly EventRow[],
  byId: Map<string, DeliveryRow>,
): Promise<NewSuppression[]> {
  const causes = taken.filter(suppressionReasonIn);
  if (causes.length === 0) return [];
  const sent = await tx.db
    .select({ id: messages.id, envelope: messages.envelope, round: attempts.round, startedAt: attempts.startedAt })
    .from(messages)
    .leftJoin(attempts, eq(attempts.messageId, messages.id))
    .where(
      anyId(
        messages.id,
        causes.flatMap(({ messageId }) => messageId ?? []),
      ),
    );
  return causes.flatMap((event): NewSuppression[] => {
    const reason = suppressionReasonIn(event);
    const delivery = byId.get(event.messageId ?? "");
    // An event with an id that we do not know is about another sender's mail. One with only an address may be ours.
    if (
      !reason ||
      (!delivery && (event.providerMessageId !== null || event.messageId !== null || reason !== "invalid_recipient"))
    )
      return [];
    const history = sent.filter(({ id }) => id === event.messageId);
    const named = event.recipient
      ? tx.vault.open(event.recipient)
      : history[0] && tx.vault.open(history[0].envelope).to;
    const address = named ? parseAddress(named) : null;
    if (!address) return [];
    const streams = delivery ? [streamOf(tx.settings, delivery.stream)] : Object.values(tx.settings.streams);
    return [
      {
        address,
        reason,
        stream: reason === "invalid_recipient" ? null : (delivery?.stream ?? null),
        source: "event",
        messageId: delivery?.id,
        diagnostic: event.diagnostic ?? event.label,
        observed: streams.every(({ suppression }) => suppression === "observe"),
        causedAt:
          event.occurredAt ?? history.findLast(({ round }) => round === event.round)?.startedAt ?? event.receivedAt,
      },
    ];
  });
}

/** Applies stored events to their messages, and gives the number that it handled. */
export function applyEvents(ctx: Context, limit: number): Promise<number> {
  return transact(ctx, async (tx) => {
    const taken = await takePending(tx, limit);
    if (taken.length === 0) return 0;
    const locked = await lockDeliveries(
      tx,
      taken.flatMap(({ messageId }) => messageId ?? []),
    );
    const byId = new Map(locked.map((delivery) => [delivery.id, delivery]));

    const steps = locked.flatMap((delivery) => {
      const rank = (event: EventRow): number => EVIDENCE.indexOf(evidenceIn(event, delivery));
      const [strongest] = taken
        .filter(({ messageId, round }) => messageId === delivery.id && round === delivery.round)
        .sort((a, b) => rank(b) - rank(a));
      if (!strongest) return [];
      const source = { provider: strongest.provider, providerMessageId: strongest.providerMessageId };
      return [
        decide(tx, delivery, {
          kind: "evidence",
          round: delivery.round,
          evidence: evidenceIn(strongest, delivery),
          source,
        }),
      ];
    });
    const unmatched = taken.filter(({ messageId }) => !byId.has(messageId ?? ""));
    const late = await suppressionsOfErased(tx, unmatched, suppressionReasonIn);
    await apply(tx, { steps, suppress: [...(await suppressionsFrom(tx, taken, byId)), ...late] });

    await markEventsApplied(tx, taken);
    // An event found by our tag gives the id that a lost reply would have given.
    await writeReceipts(
      tx,
      taken.flatMap(({ provider, providerMessageId, messageId, round, receivedAt }) => {
        const delivery = byId.get(messageId ?? "");
        if (!delivery || !providerMessageId || round === null) return [];
        return [
          {
            provider,
            providerMessageId,
            messageId: delivery.id,
            round,
            acceptedAt: receivedAt,
            isVerification: delivery.verificationId !== null,
          },
        ];
      }),
    );
    return taken.length;
  });
}
