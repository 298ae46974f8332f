import { rootCause } from "@/lib/base/errors";
import { storableBody, storableText, withoutCodes } from "@/lib/base/redact";
import type { Claimed } from "@/lib/ledger/claim";
import { type Content, readSealedContent } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { followersOf, hasCopies, messageIdOf } from "@/lib/ledger/copies";
import { renewLease } from "@/lib/ledger/lease";
import { carriersOf, retryOf } from "@/lib/ledger/rules";
import { senderOf } from "@/lib/ledger/sender-holds";
import { providerKey, tagOf } from "@/lib/policy/delivery";
import { failoverOrder, laneThrough } from "@/lib/policy/routing";
import type { Provider, Reply } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import { addressedTo, answersIn, mailFor, type Refusal } from "./envelope";
import { LEASE_MARGIN_MS } from "./plan";

/** An attempt that has ended. Its reply is redacted, and its content is let go. */
export interface Finished extends Pick<Claimed, "delivery" | "lead" | "provider" | "probing" | "startedAt"> {
  reply: Reply;
  finishedAt: number;
  /** Null if the provider had no part in how it ended, so that it says nothing about the provider or the sender. */
  sender: { from: string; hash: string } | null;
  /** The lane in which it goes on at once: this provider cannot carry it, or refused it only for another address. */
  passTo?: string;
  /** Where the request had several addresses, those that `reply` is not about. */
  refusals?: Refusal[];
  /** Given if it was claimed ahead and never left, so that there is no attempt to record. */
  place?: Claimed["place"];
  to: string | null;
  accountId: string | null;
}

export const noReply = (outcome: Reply["outcome"], body: string): Reply => ({
  outcome,
  body,
  status: null,
  requestId: null,
  providerMessageId: null,
  waitMs: null,
});

export const givenBack = (
  { clock }: Context,
  { delivery, provider, probing, startedAt, place }: Claimed,
): Finished => ({
  delivery,
  provider,
  probing,
  startedAt,
  place,
  reply: noReply("unavailable", ""),
  finishedAt: clock.now(),
  sender: null,
  to: null,
  accountId: null,
});

function openContent({ vault }: Context, sealed: Buffer | null): Content | null {
  try {
    return sealed && vault.open<Content>(sealed);
  } catch {
    return null;
  }
}

/** Null if it is missing or damaged. */
async function contentOf(ctx: Context, { delivery, sealedContent }: Claimed): Promise<Content | null> {
  const content = openContent(ctx, sealedContent ?? (await readSealedContent(ctx, messageIdOf(delivery))));
  return content && hasCopies(delivery)
    ? addressedTo(content, delivery, await followersOf(ctx, [delivery.id]))
    : content;
}

/** Makes one request, with no transaction open. It never throws: every end is something to record. */
export async function send(ctx: Context, provider: Provider, claimed: Claimed): Promise<Finished> {
  const { delivery, probing, startedAt } = claimed;
  const { id, round, stream, canary, dueAt } = delivery;
  const content = await contentOf(ctx, claimed).catch(() => undefined);
  const storable = (reply: Reply): Reply => {
    const secrets = [...provider.secrets, ...(content?.secrets ?? [])];
    const body = storableBody(reply.body, secrets);
    return {
      ...reply,
      body: delivery.secret ? withoutCodes(body) : body,
      requestId: reply.requestId && storableText(storableBody(reply.requestId, secrets), 200),
    };
  };
  const finish = (reply: Reply, sender: Finished["sender"] = null): Finished => ({
    delivery,
    provider: claimed.provider,
    probing,
    startedAt,
    reply: storable(reply),
    sender,
    finishedAt: ctx.clock.now(),
    to: content?.mail.to ?? null,
    accountId: content?.accountId ?? null,
  });
  if (content === undefined) return finish(noReply("unavailable", "Not sent: the database did not give the content."));
  if (!content) return finish(noReply("invalid_request", "Not sent: the stored content is missing or damaged."));

  // Intake picks a lane that can carry it, but a retry, a failover or new settings may lead it elsewhere.
  const refusal = !delivery.inDoubt && provider.refuses(content.mail);
  if (refusal) {
    const routed = streamOf(ctx.settings, stream);
    const carriers = carriersOf(ctx, content.mail, failoverOrder(routed, canary));
    const passTo = carriers.length > 0 ? laneThrough(stream, routed, canary, carriers) : undefined;
    return { ...finish(noReply("invalid_request", `Not sent: ${refusal.message}`)), passTo };
  }

  const timeoutMs = retryOf(streamOf(ctx.settings, stream), canary).timeout;
  // A process that was frozen since the claim may have lost the message to another.
  if (ctx.clock.now() + timeoutMs > (dueAt ?? 0))
    return finish(noReply("unavailable", "Not sent: too little of the lease was left."));

  const reply = await provider
    .send({
      mail: mailFor(provider, content),
      key: providerKey(content.idempotencyKey, id, round),
      tag: tagOf(id, round),
      timeoutMs,
      renewLease: (ms) => renewLease(ctx, delivery, ms + LEASE_MARGIN_MS).catch(() => false),
    })
    .catch((error: unknown) => noReply("unknown", `The adapter failed: ${rootCause(error).message}`));
  const { from } = content.mail;
  const sender = { from, hash: delivery.senderHash ?? senderOf(ctx, { from }).hash };
  if (!hasCopies(delivery)) return finish(reply, sender);
  const answers = answersIn(reply, content);
  return {
    ...finish(answers.reply, sender),
    lead: claimed.lead,
    refusals: answers.refusals.map((one) => ({ ...one, reply: storable(one.reply) })),
    passTo: answers.blameless ? delivery.lane : undefined,
  };
}
