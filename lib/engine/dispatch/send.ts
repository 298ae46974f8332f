import type { DeliveryRow } from "@/db/schema/messages";
import { rootCause } from "@/lib/base/errors";
import { storableBody, storableText, withoutCodes } from "@/lib/base/redact";
import { type Content, openContent, readSealedContent } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { renewLeases } from "@/lib/ledger/lease";
import { carriersOf } from "@/lib/ledger/rules";
import { itemIdOf, providerKey, tagOf } from "@/lib/policy/request";
import { failoverOrder, type Route, routeThrough } from "@/lib/policy/routing";
import type { Provider, Reply } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import { type Claimed, LEASE_MARGIN_MS } from "./claim";
import { addressedTo, mailFor, repliesByAddress } from "./envelope";
import type { Item } from "./pack";

/** How a request ended for one of its deliveries. */
export interface Answer {
  /** As it was leased. */
  delivery: DeliveryRow;
  /** Redacted. */
  reply: Reply;
  /** The rest of its request had another answer. */
  own?: boolean;
  /** The route by which it goes on at once: this provider cannot carry it, or refused it only for another address. */
  passTo?: Route;
  address?: string;
  accountId?: string | null;
}

/** A request that has ended. Its content is let go. */
export interface Finished extends Pick<Claimed, "provider" | "probing" | "startedAt"> {
  finishedAt: number;
  answers: Answer[];
  /** What it says about the provider and the sender. Absent if the provider had no part in how it ended. */
  verdict?: { reply: Reply; from: string };
}

export const noReply = (outcome: Reply["outcome"], body: string): Reply => ({
  outcome,
  body,
  status: null,
  requestId: null,
  providerMessageId: null,
  waitMs: null,
});

/** A request that ended with no word from the provider. */
export function endedWith({ clock }: Context, claimed: Claimed, reply: Reply, passTo?: Route): Finished {
  const { provider, probing, startedAt, items } = claimed;
  const answers = items.flatMap(({ deliveries }) => deliveries.map((delivery) => ({ delivery, reply, passTo })));
  return { provider, probing, startedAt, finishedAt: clock.now(), answers };
}

function redacted(provider: Provider, reply: Reply, { secret }: DeliveryRow, content: Content): Reply {
  const secrets = [...provider.secrets, ...content.secrets];
  const body = storableBody(reply.body, secrets);
  return {
    ...reply,
    body: secret ? withoutCodes(body) : body,
    requestId: reply.requestId && storableText(storableBody(reply.requestId, secrets), 200),
  };
}

function answersTo(provider: Provider, { deliveries }: Item, content: Content, reply: Reply): Answer[] {
  const { common, refusals, blameless } = repliesByAddress(reply, content.mail);
  return deliveries.map((delivery) => {
    const { id, route, routeProvider } = delivery;
    const address = content.mail.recipients?.[content.deliveryIds?.indexOf(id) ?? 0]?.address ?? content.mail.to;
    const own = refusals.get(address);
    return {
      delivery,
      reply: redacted(provider, own ?? common, delivery, content),
      own: own !== undefined,
      passTo: blameless && !own ? { route, routeProvider } : undefined,
      address,
      accountId: content.accountId,
    };
  });
}

/** Makes one request, with no transaction open. It never throws: every end is something to record. */
export async function send(ctx: Context, provider: Provider, claimed: Claimed): Promise<Finished> {
  const { timeoutMs, leaseUntil } = claimed;
  const item = claimed.items[0] as Item;
  const first = item.deliveries[0] as DeliveryRow;
  const unsent = (outcome: Reply["outcome"], why: string, passTo?: Route): Finished =>
    endedWith(ctx, claimed, noReply(outcome, `Not sent: ${why}`), passTo);

  const stored =
    item.content === undefined
      ? await readSealedContent(ctx, item.messageId).then(
          (sealed) => openContent(ctx, sealed),
          () => undefined,
        )
      : item.content;
  if (stored === undefined) return unsent("unavailable", "the database did not give the content.");
  if (!stored) return unsent("invalid_request", "the stored content is missing or damaged.");
  const content = addressedTo(stored, item.deliveries);

  // Intake picks a route that can carry it, but a retry, a failover or new settings may lead it elsewhere.
  const refusal = !first.inDoubt && provider.refuses(content.mail);
  if (refusal) {
    const order = failoverOrder(streamOf(ctx.settings, first.stream), first.canary);
    const carriers = carriersOf(ctx, content.mail, order);
    const why = storableBody(refusal.message, content.secrets);
    return unsent("invalid_request", why, carriers.length > 0 ? routeThrough(order, carriers) : undefined);
  }
  // A process that was frozen since the claim may have lost the request to another.
  if (ctx.clock.now() + timeoutMs > leaseUntil) return unsent("unavailable", "too little of the lease was left.");

  const reply = await provider
    .send({
      mail: mailFor(provider, content),
      key: providerKey(content.idempotencyKey, first),
      tag: tagOf(itemIdOf(first), first.round),
      timeoutMs,
      renewLease: (ms) => renewLeases(ctx, item.deliveries, ms + LEASE_MARGIN_MS).catch(() => false),
    })
    .catch((error: unknown) => noReply("unknown", `The adapter failed: ${rootCause(error).message}`));
  return {
    ...endedWith(ctx, claimed, reply),
    answers: answersTo(provider, item, content, reply),
    verdict: { reply: redacted(provider, reply, first, content), from: content.mail.from },
  };
}
