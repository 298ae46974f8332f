import { hash } from "node:crypto";
import type { DeliveryRow, Digests, Envelope, MessageRow } from "@/db/schema/messages";
import { DAY } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { didYouMean } from "@/lib/base/nearest";
import { derivedFrom } from "@/lib/ledger/backfill";
import type { Content } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { senderOf } from "@/lib/ledger/sender-holds";
import type { Stream } from "@/lib/settings/streams";
import { compose } from "./compose";
import type { MessageInput } from "./input";

/** A message's three rows, ready to store. */
export interface Prepared {
  message: MessageRow;
  delivery: DeliveryRow;
  sealedContent: Buffer;
  envelope: Envelope;
}

interface Origin {
  idempotencyKey: string;
  digests: Digests;
  verification?: { id: string; secrets: string[] };
}

/** By the key, so the share is the same on every process and every day. */
function inCanary({ canary }: Stream, template: string | undefined, key: string): boolean {
  if (!canary || (canary.templates && !canary.templates.includes(template ?? ""))) return false;
  return (hash("sha256", key, "buffer").readUInt32BE() / 2 ** 32) * 100 < canary.percent;
}

export const UNTRIED = {
  version: 1,
  state: "pending_delivery",
  reason: null,
  notBefore: null,
  closeAfter: null,
  round: 1,
  roundStartedAt: null,
  evidence: null,
  provider: null,
  providerMessageId: null,
  statusClass: null,
  attemptCount: 0,
  spentAttempts: 0,
  spentMs: 0,
  strikes: 0,
  recovered: false,
  deferrals: 0,
  deferredSince: null,
  inDoubt: false,
  mayRepeat: false,
  possibleDuplicate: false,
} as const;

function findStream({ settings }: Context, name: string): Stream {
  const stream = Object.hasOwn(settings.streams, name) ? settings.streams[name] : undefined;
  if (stream) return stream;
  throw new Problem(
    "invalid_field",
    `stream must be one that the settings name. ${didYouMean(name, Object.keys(settings.streams))}`,
    { field: "stream" },
  );
}

/** Checks, renders and seals a message. It touches no database. */
export function prepareMessage(
  ctx: Context,
  input: MessageInput,
  { idempotencyKey, digests, verification }: Origin,
): Prepared {
  const { vault } = ctx;
  const { to, stream, template, data, locale, timeZone, from, replyTo, accountId = null, reference = null } = input;
  const now = ctx.clock.now();
  const dueAt = Math.max(input.sendAt ?? now, now);
  const expiresAt = input.expiresAt ?? dueAt + DAY;
  if (expiresAt <= dueAt)
    throw new Problem("invalid_field", "expiresAt must be later than now, and than sendAt.", { field: "expiresAt" });
  if (expiresAt > Date.UTC(9999, 0))
    throw new Problem("invalid_field", "sendAt and expiresAt must be before the year 9999.", { field: "sendAt" });

  const canary = inCanary(findStream(ctx, stream), template, idempotencyKey);
  const composed = compose(ctx, { ...input, to: to.address }, canary);
  const id = newId(now);
  const addressHash = vault.hash("address", to.folded);
  const envelope: Envelope = { to: to.address, idempotencyKey, accountId, reference, digests };
  const derived = derivedFrom(ctx, envelope);
  const source = { template, data, locale, timeZone, from, replyTo };
  const asked = verification
    ? [id]
    : [digests.template, digests.data, digests.subject, digests.html, digests.text, digests.attachments];
  return {
    envelope,
    sealedContent: vault.seal<Content>({
      mail: composed.mail,
      idempotencyKey,
      accountId,
      source,
      secrets: verification?.secrets ?? [],
    }),
    message: {
      id,
      createdAt: now,
      keyHash: vault.hash("key", idempotencyKey),
      addressHash,
      localPartHash: vault.hash("local-part", to.localPart),
      accountHash: accountId && vault.hash("account", accountId),
      referenceHash: reference && vault.hash("reference", reference),
      contentHash: vault.hash("content", `${addressHash} ${asked}`),
      collapseHash: input.collapseKey ? vault.hash("key", `${addressHash} ${input.collapseKey}`) : null,
      sequence: input.sequence ?? null,
      templateVersion: composed.templateVersion,
      locale: composed.locale,
      envelope: vault.seal(envelope),
      ...derived.message,
    },
    delivery: {
      ...UNTRIED,
      id,
      stream,
      template: template ?? null,
      addressHash,
      senderHash: senderOf(ctx, composed.mail).hash,
      canary,
      verificationId: verification?.id ?? null,
      expiresAt,
      changedAt: now,
      lane: composed.lane,
      dueAt,
      ...derived.delivery,
    },
  };
}
