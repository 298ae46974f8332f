import { eq } from "drizzle-orm";
import { anyId } from "@/db/database";
import type { AttemptRow } from "@/db/schema/attempts";
import type { EventRow } from "@/db/schema/evidence";
import { type DeliveryRow, deliveries, type Envelope, type MessageRow, messages } from "@/db/schema/messages";
import type { VerificationRow } from "@/db/schema/verifications";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { redact } from "@/lib/base/redact";
import { statusAt } from "@/lib/policy/verification";
import type { Context } from "../context";
import { hasCopies } from "./copies";
import type { AttemptView, EventView, MessageView, VerificationView } from "./views";

/** An app gets its own key or id back as it sent it. A person does not see an address that the app put in one. */
function callersText({ actor }: Context, text: string): string {
  return actor.kind === "user" ? redact(text) : text;
}

/** Without its copies, which `presentMessages` reads. */
export function presentMessage(
  ctx: Context,
  message: MessageRow,
  delivery: DeliveryRow,
  envelope: Envelope = ctx.vault.open(message.envelope),
): MessageView {
  return {
    id: message.id,
    version: delivery.version,
    idempotencyKey: callersText(ctx, envelope.idempotencyKey),
    app: delivery.app,
    stream: delivery.stream,
    secret: delivery.secret,
    state: delivery.state,
    reason: delivery.reason,
    statusClass: delivery.statusClass,
    toMasked: maskAddress(envelope.to),
    copies: [],
    copyOf: delivery.copyOf,
    tags: Object.fromEntries(
      Object.entries(envelope.tags ?? {}).map(([name, value]) => [name, callersText(ctx, value)]),
    ),
    accountId: envelope.accountId && callersText(ctx, envelope.accountId),
    reference: envelope.reference && callersText(ctx, envelope.reference),
    verificationId: delivery.verificationId,
    template: delivery.template,
    templateVersion: message.templateVersion,
    locale: message.locale,
    canary: delivery.canary,
    provider: delivery.provider,
    providerMessageId: delivery.providerMessageId,
    round: delivery.round,
    attemptCount: delivery.attemptCount,
    inDoubt: delivery.inDoubt,
    possibleDuplicate: delivery.possibleDuplicate,
    nextAttemptAt: delivery.state === "pending_delivery" ? iso(delivery.dueAt) : null,
    sendAt: iso(delivery.sendAt),
    expiresAt: iso(delivery.expiresAt),
    acceptedAt: iso(delivery.acceptedAt),
    deliveredAt: iso(delivery.deliveredAt),
    changedAt: iso(delivery.changedAt),
    createdAt: iso(message.createdAt),
  };
}

export async function presentMessages(
  ctx: Context,
  rows: readonly { messages: MessageRow; deliveries: DeliveryRow }[],
): Promise<MessageView[]> {
  const ids = rows.filter((row) => hasCopies(row.deliveries)).map((row) => row.messages.id);
  const copies =
    ids.length === 0
      ? []
      : await ctx.db
          .select({ delivery: deliveries, envelope: messages.envelope })
          .from(deliveries)
          .innerJoin(messages, eq(messages.id, deliveries.id))
          .where(anyId(deliveries.copyOf, ids))
          .orderBy(deliveries.id);
  return rows.map((row) => ({
    ...presentMessage(ctx, row.messages, row.deliveries),
    copies: copies
      .filter(({ delivery }) => delivery.copyOf === row.messages.id)
      .map(({ delivery: { id, kind, state, reason, statusClass, inDoubt, acceptedAt, deliveredAt }, envelope }) => ({
        id,
        kind: kind ?? "to",
        addressMasked: maskAddress(ctx.vault.open(envelope).to),
        state,
        reason,
        statusClass,
        inDoubt,
        acceptedAt: iso(acceptedAt),
        deliveredAt: iso(deliveredAt),
      })),
  }));
}

/** These messages as they are now, by id. */
export async function readMessages(ctx: Context, ids: readonly string[]): Promise<Map<string, MessageView>> {
  if (ids.length === 0) return new Map();
  const rows = await ctx.db
    .select()
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(anyId(messages.id, ids));
  return new Map((await presentMessages(ctx, rows)).map((view) => [view.id, view]));
}

export function presentAttempt({ messageId, probing, waitMs, ...attempt }: AttemptRow): AttemptView {
  return { ...attempt, startedAt: iso(attempt.startedAt), finishedAt: iso(attempt.finishedAt) };
}

export function presentEvent({
  type,
  label,
  failure,
  round,
  provider,
  diagnostic,
  occurredAt,
  receivedAt,
}: EventRow): EventView {
  return {
    type,
    label,
    failure,
    round,
    provider,
    diagnostic,
    occurredAt: iso(occurredAt),
    receivedAt: iso(receivedAt),
  };
}

export function presentVerification(
  ctx: Context,
  verification: VerificationRow,
  newest: Pick<DeliveryRow, "state" | "reason">,
): VerificationView {
  const { accountId, email, method = "link", reference } = ctx.vault.open(verification.envelope);
  return {
    id: verification.id,
    version: verification.version,
    app: verification.app,
    accountId: callersText(ctx, accountId),
    reference: reference ? callersText(ctx, reference) : null,
    emailMasked: maskAddress(email),
    status: statusAt(verification, ctx.clock.now()),
    reason: verification.reason,
    method,
    ownLink: verification.ownLink,
    expiresAt: iso(verification.expiresAt),
    verifiedAt: iso(verification.verifiedAt),
    createdAt: iso(verification.createdAt),
    delivery: { messageId: verification.messageId, state: newest.state, reason: newest.reason },
  };
}
