import { eq } from "drizzle-orm";
import { anyId } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import type { EventRow } from "@/db/schema/evidence";
import { type DeliveryRow, messages } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { decide } from "@/lib/ledger/deliveries/rules";
import { withoutQuotedMail } from "@/lib/ledger/events/quoted-mail";
import { writeReceipts } from "@/lib/ledger/events/receipts";
import { markEventsApplied } from "@/lib/ledger/events/write-events";
import type { NewSuppression } from "@/lib/ledger/suppressions/write-suppressions";
import { within } from "@/lib/policy/apps";
import type { Evidence } from "@/lib/policy/delivery";
import type { Proof } from "@/lib/policy/evidence";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { streamOf } from "@/lib/settings/settings";
import { suppressionsOfErased } from "./erased-mail";
import { lockAddressees, takePending } from "./match-events";
import { isAbout, overruledSuppressions, weighEvents } from "./weigh-events";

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
    const implied = delivery && isAbout(event, delivery) ? history[0] : undefined;
    const named = event.recipient ? tx.vault.open(event.recipient) : implied && tx.vault.open(implied.envelope).to;
    const address = named ? parseAddress(named) : null;
    if (!address) return [];
    const streams = delivery ? [streamOf(tx.settings, delivery.stream)] : Object.values(tx.settings.streams);
    return [
      {
        address,
        reason,
        stream: delivery && reason !== "invalid_recipient" ? within(delivery.app, delivery.stream) : null,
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

const proofFrom = (
  { provider, providerMessageId, occurredAt, receivedAt }: EventRow,
  round: number,
  evidence: Evidence,
): Proof => ({
  round,
  evidence,
  at: occurredAt ?? receivedAt,
  source: { provider, providerMessageId },
});

/** Applies stored events to their messages, and gives the number that it handled. */
export function applyEvents(ctx: Context, limit: number): Promise<number> {
  return transact(ctx, async (tx) => {
    const pending = await takePending(tx, limit);
    if (pending.length === 0) return 0;
    const { taken: matched, locked, inferred } = await lockAddressees(tx, pending);
    const taken = await withoutQuotedMail(tx, matched);
    const byId = new Map(locked.map((delivery) => [delivery.id, delivery]));

    const verdicts = await weighEvents(tx, taken, locked);
    const proofs = new Map<DeliveryRow, Proof>();
    // Word of one address shows that the provider took its item, and no more about the others.
    for (const [delivery, event] of inferred) proofs.set(delivery, proofFrom(event, delivery.round, "accepted"));
    for (const { delivery, round, strongest, overruled } of verdicts) {
      const overrules = overruled.map(({ evidence }) => evidence);
      if (round === delivery.round)
        proofs.set(delivery, { ...proofFrom(strongest.event, round, strongest.evidence), overrules });
    }
    const steps = [...proofs].map(([delivery, proof]) => decide(tx, delivery, { kind: "evidence", ...proof }));
    const overruled = new Set(verdicts.flatMap((verdict) => verdict.overruled.map(({ event }) => event.keyHash)));
    const standing = taken.filter(({ keyHash }) => !overruled.has(keyHash));
    const unmatched = taken.filter(({ messageId }) => !byId.has(messageId ?? ""));
    const late = await suppressionsOfErased(tx, unmatched, suppressionReasonIn);
    const suppress = [...(await suppressionsFrom(tx, standing, byId)), ...late];
    await apply(tx, { steps, suppress, lift: await overruledSuppressions(tx, steps) });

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
