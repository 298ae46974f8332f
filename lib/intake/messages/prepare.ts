import { hash } from "node:crypto";
import type { DeliveryRow, Digests, Envelope, MessageRow } from "@/db/schema/messages";
import { mailboxOf } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { didYouMean } from "@/lib/base/nearest";
import { checkAllowed } from "@/lib/intake/caller";
import { appOf, ownHash } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { foldedHashes } from "@/lib/ledger/convert";
import { isAllowed } from "@/lib/ledger/deliveries/bars";
import { type Content, sealBody, sealContent, sealHeading } from "@/lib/ledger/messages/content";
import type { NewCopy, NewMessage } from "@/lib/ledger/messages/write-messages";
import { senderColumns } from "@/lib/ledger/providers/sender-holds";
import { DEFAULT_APP } from "@/lib/policy/apps";
import type { Recipient } from "@/lib/providers/provider";
import type { Stream } from "@/lib/settings/streams";
import { compose } from "./compose";
import type { MessageInput } from "./input";
import { prepareCopy } from "./prepare-copy";
import { addresseesOf } from "./recipients";

/** A message's three rows, ready to store. */
export interface Prepared {
  message: MessageRow;
  delivery: DeliveryRow;
  sealedContent: Buffer;
  heading: Buffer;
  body?: NewMessage["body"];
  envelope: Envelope;
  copies: NewCopy[];
  /** The cancelled message whose key it takes. */
  replaces?: string;
}

export interface Relayed {
  onlyShown: Recipient[];
  incidentalHeaders: Record<string, string>;
  droppedHeaders: string[];
  traceparent: string | undefined;
  /** The same object for the messages that one mail becomes, which keep here what they work out about its body. */
  shared?: { digests?: Digests; body?: NewMessage["body"] };
}

interface Origin {
  relayed?: Relayed;
  idempotencyKey: string;
  digests: Digests;
  verification?: { id: string; secrets: string[] };
  /** Folded addresses that cannot be its recipient, while another can. */
  suppressed?: ReadonlySet<string>;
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
  sendNow: false,
  itemId: null,
  batchId: null,
  requestSize: null,
  credential: null,
  acceptedAt: null,
  deliveredAt: null,
  possibleDuplicate: false,
} as const;

const ownKeyOf = (id: string): string => `sl:${id}:1`;

/** The same message, to take the key of a cancelled one. The provider may know that key with the old content. */
export function inPlaceOf({ vault }: Context, prepared: Prepared, replaces: string): Prepared {
  const content = { ...vault.open<Content>(prepared.sealedContent), idempotencyKey: ownKeyOf(prepared.message.id) };
  return { ...prepared, replaces, sealedContent: vault.sealCompressed(content) };
}

export function findStream({ settings }: Context, name: string): Stream {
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
  { idempotencyKey, digests, verification, suppressed, relayed }: Origin,
): Prepared {
  const { vault } = ctx;
  const { stream, tags, template, data, locale, timeZone, from, replyTo, accountId = null, reference = null } = input;
  const now = ctx.clock.now();
  const policy = findStream(ctx, stream);
  checkAllowed(ctx, stream, from);
  const [app, { secret }] = [appOf(ctx), policy];
  const dueAt = Math.max(input.sendAt ?? now, now);
  const expiresAt = input.expiresAt ?? dueAt + policy.lifetime;
  if (expiresAt <= dueAt)
    throw new Problem("invalid_field", "expiresAt must be later than now, and than sendAt.", { field: "expiresAt" });
  if (expiresAt > Date.UTC(9999, 0))
    throw new Problem("invalid_field", "sendAt and expiresAt must be before the year 9999.", { field: "sendAt" });

  const canary = inCanary(policy, template, idempotencyKey);
  const everyone = addresseesOf(input);
  const [first] = everyone;
  const hasCopies = everyone.length > 1;
  const recipients =
    hasCopies || first.name || first.kind !== "to"
      ? everyone.map(({ kind, name, address }) => ({ kind, name, address }))
      : undefined;
  const onlyShown = relayed?.onlyShown.length ? relayed.onlyShown : undefined;
  const composed = compose(ctx, { recipients, onlyShown, ...input, to: first.address }, canary);
  const to = (suppressed && everyone.find(({ folded }) => !suppressed.has(folded) && isAllowed(ctx, folded))) ?? first;
  const deliveryIds = everyone.map(() => newId(now));
  const id = deliveryIds[everyone.indexOf(to)] as string;
  const addressHash = vault.hash("address", to.folded);
  const dropped = [...(relayed?.droppedHeaders ?? []), ...composed.droppedHeaders];
  const droppedHeaders = dropped.length > 0 ? dropped : undefined;
  const envelope: Envelope = { to: to.address, idempotencyKey, accountId, reference, digests, tags, droppedHeaders };
  // Secret mail must not outlast its own acceptance.
  const shared = secret ? undefined : relayed?.shared;
  if (shared) shared.body ??= { id, sealed: sealBody(vault, composed.mail) };
  const source = { template, data, locale, timeZone, from, replyTo };
  const asked = verification
    ? [id]
    : [digests.template, digests.data, digests.subject, digests.html, digests.text, digests.attachments];
  const sealed = sealContent(vault, {
    mail: composed.mail,
    bodyId: shared?.body?.id,
    incidentalHeaders: relayed?.incidentalHeaders,
    deliveryIds: hasCopies ? deliveryIds : undefined,
    // Two apps may use one key, and a provider that they share would take the second mail for the first.
    idempotencyKey: app === DEFAULT_APP ? idempotencyKey : ownKeyOf(id),
    accountId,
    source,
    secrets: verification?.secrets ?? (secret ? Object.values(data ?? {}).map(String) : []),
  });
  const prepared = {
    envelope,
    sealedContent: sealed,
    body: shared?.body,
    heading: sealHeading(vault, composed.mail),
    message: {
      id,
      createdAt: now,
      keyHash: ownHash(ctx, "key", idempotencyKey),
      addressHash,
      localPartHash: vault.hash("local-part", to.localPart),
      accountHash: accountId && ownHash(ctx, "account", accountId),
      referenceHash: reference && ownHash(ctx, "reference", reference),
      contentHash: ownHash(ctx, "content", `${addressHash} ${asked}`),
      formerKeyHash: null,
      capHash: policy.perRecipient ? ownHash(ctx, "mailbox", `${stream} ${mailboxOf(to)}`) : null,
      tagHashes: tags ? Object.entries(tags).map((tag) => vault.hash("tag", tag.join(":"))) : null,
      templateVersion: composed.templateVersion,
      locale: composed.locale,
      traceparent: ctx.traceparent ?? null,
      envelope: vault.seal(envelope),
      ...foldedHashes(vault, envelope),
    },
    delivery: {
      id,
      ...UNTRIED,
      stream,
      template: template ?? null,
      addressHash,
      ...senderColumns(ctx, composed.mail),
      app,
      secret,
      copyOf: null,
      kind: hasCopies ? to.kind : null,
      canary,
      verificationId: verification?.id ?? null,
      expiresAt,
      sendAt: input.sendAt ?? null,
      collapseHash: input.collapseKey
        ? ownHash(ctx, "key", `${vault.hash("address", first.folded)} ${input.collapseKey}`)
        : null,
      sequence: input.sequence ?? null,
      changedAt: now,
      ...composed.route,
      dueAt,
      domain: to.domain,
    },
  };
  const copies = everyone.flatMap((one, index) =>
    one === to ? [] : prepareCopy(ctx, prepared, one, deliveryIds[index] ?? id),
  );
  return { copies, ...prepared };
}
