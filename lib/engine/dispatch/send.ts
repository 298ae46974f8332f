import type { DeliveryRow } from "@/db/schema/messages";
import { rootCause } from "@/lib/base/errors";
import { withoutQuotes } from "@/lib/base/quotes";
import { storableBody, storableText, withoutCodes } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { carriersOf } from "@/lib/ledger/deliveries/rules";
import { renewLeases } from "@/lib/ledger/lease";
import { type Content, readContent } from "@/lib/ledger/messages/content";
import type { FailedAttempt } from "@/lib/policy/after-reply";
import { itemIdOf, providerKey, tagOf } from "@/lib/policy/request";
import { failoverOrder, type Route, routeThrough } from "@/lib/policy/routing";
import { scopeOf } from "@/lib/policy/scope";
import type { BatchRequest, Provider, Reply } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import { type Claimed, deliveriesIn, LEASE_MARGIN_MS } from "./claim";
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
  apart?: FailedAttempt["apart"];
  address?: string;
  accountId?: string | null;
}

/** A reply without its words, which may quote the mail. */
export type Verdict = Pick<Reply, "outcome" | "scope" | "waitMs" | "statedRate">;

/** A request that has ended. Its content is let go. */
export interface Finished extends Pick<Claimed, "provider" | "probing" | "startedAt"> {
  finishedAt: number;
  answers: Answer[];
  /** What it says about the provider and the sender. Absent if the provider had no part in how it ended. */
  verdict?: { reply: Verdict; from: string };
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
  const { provider, probing, startedAt } = claimed;
  const answers = deliveriesIn([claimed]).map((delivery) => ({ delivery, reply, passTo }));
  return { provider, probing, startedAt, finishedAt: clock.now(), answers };
}

function redacted(provider: Provider, reply: Reply, { secret }: DeliveryRow, content: Content): Reply {
  const secrets = [...provider.secrets, ...content.secrets];
  const body = withoutQuotes(storableBody(reply.body, secrets), content.mail);
  return {
    ...reply,
    items: undefined,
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

/** What a batch's reply means for one of its items. */
function answersInBatch(
  provider: Provider,
  item: Item,
  content: Content,
  reply: Reply,
  own: Reply | undefined,
): Answer[] {
  // A refusal of the whole for what one item holds names no item, so each is tried by itself.
  const isUnplaced = !own && !reply.keyConflict && (scopeOf(reply) === "message" || scopeOf(reply) === "recipient");
  const apart = own || isUnplaced ? { requestSize: item.deliveries.length, answered: own !== undefined } : undefined;
  return answersTo(provider, item, content, own ?? reply)
    .filter(({ delivery }) => delivery.state === "sending")
    .map((answer) => {
      const { route, routeProvider, inDoubt } = answer.delivery;
      return { ...answer, apart, ...(isUnplaced && !inDoubt && { passTo: { route, routeProvider } }) };
    });
}

/** Each item's content, as addressed to its deliveries. Null if one is missing or damaged. */
async function contentsOf(ctx: Context, { items }: Claimed): Promise<[Item, Content][] | null> {
  const opened: [Item, Content][] = [];
  for (const item of items) {
    const content = item.content === undefined ? await readContent(ctx, item.messageId) : item.content;
    if (!content) return null;
    opened.push([item, addressedTo(content, item.deliveries)]);
  }
  return opened;
}

/** Makes one request, with no transaction open. It never throws: every end is something to record. */
export async function send(ctx: Context, provider: Provider, claimed: Claimed): Promise<Finished> {
  const { timeoutMs, leaseUntil } = claimed;
  const unsent = (outcome: Reply["outcome"], why: string, passTo?: Route): Finished =>
    endedWith(ctx, claimed, noReply(outcome, `Not sent: ${why}`), passTo);
  const opened = await contentsOf(ctx, claimed).catch(() => undefined);
  if (opened === undefined) return unsent("unavailable", "the database did not give the content.");
  if (!opened) return unsent("invalid_request", "the stored content is missing or damaged.");
  const [[, content], first] = [opened[0] as [Item, Content], deliveriesIn([claimed])[0] as DeliveryRow];
  const batches = first.batchId ? provider.batches : undefined;

  // Intake picks a route that can carry it, but a retry, a failover or new settings may lead it elsewhere.
  const refusal = !batches && !first.inDoubt && provider.refuses(content.mail);
  if (refusal) {
    const order = failoverOrder(streamOf(ctx.settings, first.stream), first.canary);
    const carriers = carriersOf(ctx, content.mail, order);
    const why = storableBody(refusal.message, content.secrets);
    return unsent("invalid_request", why, carriers.length > 0 ? routeThrough(order, carriers) : undefined);
  }
  // A process that was frozen since the claim may have lost the request to another.
  if (ctx.clock.now() + timeoutMs > leaseUntil) return unsent("unavailable", "too little of the lease was left.");

  // Guard: every attempt of a round has the same key.
  const key = providerKey(content.idempotencyKey, first);
  const items = opened.map(([{ deliveries }, own]) => {
    const [named] = deliveries as [DeliveryRow];
    return { mail: mailFor(provider, own), tag: tagOf(itemIdOf(named), named.round) };
  });
  const renewLease = (ms: number): Promise<boolean> =>
    renewLeases(ctx, deliveriesIn([claimed]), ms + LEASE_MARGIN_MS).catch(() => false);
  const reply = await (
    batches?.send({ items, key, timeoutMs }) ??
    provider.send({ ...(items[0] as BatchRequest["items"][number]), key, timeoutMs, renewLease })
  ).catch((error: unknown) => noReply("unknown", `The adapter failed: ${rootCause(error).message}`));
  const { outcome, scope, waitMs, statedRate } = reply;
  return {
    ...endedWith(ctx, claimed, reply),
    answers: opened.flatMap(([item, own], index) =>
      batches
        ? answersInBatch(provider, item, own, reply, reply.items?.[index])
        : answersTo(provider, item, own, reply),
    ),
    verdict: { reply: { outcome, scope, waitMs, statedRate }, from: content.mail.from },
  };
}
