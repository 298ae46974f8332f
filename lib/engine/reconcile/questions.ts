import { and, desc, eq, gt, isNull, lte, notInArray, or, sql } from "drizzle-orm";
import { events, type ReceiptRow, receipts, searches } from "@/db/schema/evidence";
import { deliveries, messages } from "@/db/schema/messages";
import { HOUR, iso, SECOND } from "@/lib/base/clock";
import { type Context, transact } from "@/lib/ledger/context";
import { rescheduleReceipt } from "@/lib/ledger/events/receipts";
import { classifyEvent, scheduleSearch } from "@/lib/ledger/events/write-events";
import { MESSAGE_ID, ofMessages } from "@/lib/ledger/messages/copies";
import { hasTime, type PassLimits } from "@/lib/ledger/pass";
import type { Evidence } from "@/lib/policy/delivery";
import { GIVE_UP_AFTER_MS, nextCheckAt, scheduleCheck, URGENCY } from "@/lib/policy/polling";
import { tagOf } from "@/lib/policy/request";
import { isReadError, type Provider, type RateLimiter } from "@/lib/providers/provider";
import { isAboutErased, listedByHash } from "./erased-mail";
import { updatePoller } from "./poller";
import { recordEvents } from "./record-events";

export interface PollContext {
  ctx: Context;
  provider: Provider;
  limits: PassLimits;
  limiter: RateLimiter;
  /** When the provider's webhook last brought an event. */
  webhookAt: number | null;
}

/** Asks the provider one thing and stores the answer. Gives the number of new events, or null if nothing was due. */
export type Question = (asking: PollContext) => Promise<number | null>;

const STOP_GRACE_MS = 2 * SECOND;

/** A read changes nothing at the provider, so a process that is stopping waits only a moment for it. */
function unlessStopped<T>(answer: Promise<T>, { signal }: PassLimits): Promise<T> {
  if (!signal) return answer;
  return new Promise((resolve, reject) => {
    const stop = (): void => void setTimeout(reject, STOP_GRACE_MS, signal.reason).unref();
    signal.addEventListener("abort", stop);
    answer.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

/** A question that gets an error is put off like one that got no news, so that it cannot block those behind it. */
async function orPutOff<T>(answer: Promise<T>, limits: PassLimits, putOff: () => Promise<unknown>): Promise<T> {
  try {
    return await unlessStopped(answer, limits);
  } catch (error) {
    if (isReadError(error) && !error.throttled) await putOff();
    throw error;
  }
}

export function readFeed(from: { checkpoint: string | null; since: number }): Question {
  let { checkpoint } = from;
  let more = true;
  return async ({ ctx, provider, limits, limiter }) => {
    if (!provider.readFeed || !more) return null;
    more = false;
    const page = await unlessStopped(provider.readFeed({ checkpoint, since: from.since }, limiter), limits);
    if (page.gap)
      ctx.log.warn({ provider: provider.name, from: iso(page.gap.from), to: iso(page.gap.to) }, "events were missed");
    // Together, so that a restart neither skips a page nor loses its place.
    const stored = await transact(ctx, async (tx) => {
      await updatePoller(tx, provider.name, {
        checkpoint: page.checkpoint,
        ...(page.gap && { gapFrom: page.gap.from, gapTo: page.gap.to }),
        ...(!page.more && { caughtUpAt: tx.clock.now() }),
      });
      return recordEvents(tx, provider, page.events);
    });
    ({ checkpoint, more } = page);
    await page.acknowledge?.();
    return stored;
  };
}

/** A provider may need a request for each address, and one question must not take a whole pass. */
const MOST_ADDRESSES_ASKED = 5;

const hasResult = (evidence: Evidence | null): boolean => evidence !== null && evidence !== "accepted";

/** Of the addresses in one request, some that have no result yet, or else some to follow up. Each gets its turn. */
async function addressesToAsk(
  ctx: Context,
  receipt: ReceiptRow,
  messageId: string,
): Promise<{ known: boolean; addresses: string[] }> {
  const mailed = await ctx.db
    .select({ evidence: deliveries.evidence, envelope: messages.envelope })
    .from(deliveries)
    .innerJoin(messages, eq(messages.id, deliveries.id))
    .where(and(ofMessages([messageId]), eq(deliveries.providerMessageId, receipt.providerMessageId)))
    .orderBy(deliveries.id);
  const open = mailed.filter(({ evidence }) => !hasResult(evidence));
  const all = (open.length > 0 ? open : mailed).map(({ envelope }) => ctx.vault.open(envelope).to);
  const start = Math.floor(ctx.random() * all.length);
  return {
    known: open.length === 0,
    addresses: [...all.slice(start), ...all.slice(0, start)].slice(0, MOST_ADDRESSES_ASKED),
  };
}

export function askAboutMessage(urgency: number): Question {
  return async ({ ctx, provider, limits, limiter, webhookAt }) => {
    if (!provider.eventsOf) return null;
    const { db, vault, clock, settings } = ctx;
    // The newest sign-up is the one whose owner is still looking at the screen.
    const order = urgency === URGENCY.newVerification ? desc(receipts.acceptedAt) : receipts.checkAt;
    while (hasTime(ctx, limits)) {
      const [due] = await db
        .select({
          receipt: receipts,
          evidence: deliveries.evidence,
          round: deliveries.round,
          kind: deliveries.kind,
          itemId: deliveries.itemId,
          messageId: MESSAGE_ID,
          envelope: messages.envelope,
        })
        .from(receipts)
        .leftJoin(messages, eq(messages.id, receipts.messageId))
        .leftJoin(deliveries, eq(deliveries.id, receipts.messageId))
        .where(
          and(eq(receipts.provider, provider.name), eq(receipts.urgency, urgency), lte(receipts.checkAt, clock.now())),
        )
        .orderBy(order)
        .limit(1);
      if (!due) return null;
      const { receipt } = due;
      const { known, addresses } = due.kind
        ? await addressesToAsk(ctx, receipt, due.messageId)
        : {
            known: due.round !== receipt.round || hasResult(due.evidence),
            addresses: due.envelope ? [vault.open(due.envelope).to] : [],
          };
      const schedule = (settled: boolean): Promise<unknown> =>
        rescheduleReceipt(ctx, receipt, scheduleCheck(receipt, settled, clock.now(), settings.reconciler.every));
      // A webhook that has worked since this mail went will tell of whatever follows.
      if (known && webhookAt !== null && webhookAt + SECOND >= receipt.acceptedAt) {
        await rescheduleReceipt(ctx, receipt, { urgency: URGENCY.followUp, checkAt: null });
        continue;
      }
      // A feed got there first, so this one costs no request.
      if (known && receipt.urgency !== URGENCY.followUp) {
        await schedule(true);
        continue;
      }
      const tag = tagOf((due.round === receipt.round && due.itemId) || receipt.messageId, receipt.round);
      const [to, ...copies] = addresses;
      const send = to ? { tag, to, copies, since: receipt.acceptedAt } : undefined;
      const reported = await orPutOff(provider.eventsOf(receipt.providerMessageId, limiter, send), limits, () =>
        schedule(known),
      );
      const stored = await recordEvents(ctx, provider, reported);
      // Whether every copy has its result shows at the next turn, when these are applied.
      await schedule(known || (!due.kind && reported.some(({ type }) => type === "delivered" || type === "failed")));
      return stored;
    }
    return null;
  };
}

/** Mail whose fate is known is followed up only when no other waits. */
export const askAboutOlderMail: Question = async (pollContext) =>
  (await askAboutMessage(URGENCY.unsettled)(pollContext)) ?? askAboutMessage(URGENCY.followUp)(pollContext);

/** A bare bounce suppresses only if the provider's own list agrees. The list may lag, so "no" is asked again for an hour. */
export const checkBounce: Question = async ({ ctx, provider, limits, limiter }) => {
  if (!provider.suppressions) return null;
  const { db, vault, clock, settings } = ctx;
  const [due] = await db
    .select({ event: events, envelope: messages.envelope })
    .from(events)
    .leftJoin(messages, eq(messages.id, events.messageId))
    .where(
      and(
        eq(events.provider, provider.name),
        lte(events.checkAt, clock.now()),
        or(sql`${messages.id} is not null`, isNull(events.providerMessageId), isAboutErased),
      ),
    )
    .orderBy(events.checkAt)
    .limit(1);
  if (!due) return null;
  const { event, envelope } = due;
  const address = event.recipient ? vault.open(event.recipient) : envelope && vault.open(envelope).to;
  const settle = (agrees: boolean): Promise<unknown> => {
    const again = !agrees && (address ?? event.addressHash) && clock.now() - event.receivedAt < HOUR;
    const checkAt = again ? nextCheckAt(event.receivedAt, clock.now(), settings.reconciler.every) : null;
    return classifyEvent(ctx, event.keyHash, { failure: agrees ? "invalid_recipient" : "refused", checkAt });
  };
  const asked = address
    ? provider.suppressions.check(address, limiter)
    : event.addressHash && listedByHash(ctx, provider.suppressions.list(limiter), event.addressHash, limits);
  const listed = asked ? await orPutOff(asked, limits, () => settle(false)) : null;
  // Guard: a bare bounce suppresses only if the provider's list agrees.
  await settle(listed === "invalid_recipient");
  return 1;
};

/** Looks for a send whose reply was lost. Finding nothing changes nothing. */
export const searchForDoubted: Question = async ({ ctx, provider, limits, limiter }) => {
  if (!provider.search) return null;
  const { db, vault, clock, settings } = ctx;
  const [due] = await db
    .select({
      id: deliveries.id,
      itemId: deliveries.itemId,
      round: deliveries.round,
      since: deliveries.roundStartedAt,
      envelope: messages.envelope,
    })
    .from(deliveries)
    .innerJoin(messages, eq(messages.id, deliveries.id))
    .leftJoin(searches, eq(searches.messageId, deliveries.id))
    .where(
      and(
        sql`${deliveries.inDoubt}`,
        // An item is searched for once, under the first of its deliveries.
        sql`not exists (select from deliveries mate where mate.item_id = deliveries.item_id
          and mate.round = deliveries.round and mate.in_doubt and mate.id < deliveries.id)`,
        eq(deliveries.provider, provider.name),
        notInArray(deliveries.state, ["pending_delivery", "sending"]),
        gt(deliveries.changedAt, clock.now() - GIVE_UP_AFTER_MS),
        or(isNull(searches.nextAt), lte(searches.nextAt, clock.now())),
      ),
    )
    .orderBy(sql`${deliveries.verificationId} is null`, sql`${searches.nextAt} nulls first`)
    .limit(1);
  if (!due) return null;
  const since = due.since ?? clock.now();
  const putOff = (): Promise<unknown> => {
    const nextAt = nextCheckAt(since, clock.now(), settings.reconciler.every) ?? clock.now() + GIVE_UP_AFTER_MS;
    return scheduleSearch(ctx, due.id, nextAt);
  };
  const found = await orPutOff(
    provider.search({ tag: tagOf(due.itemId ?? due.id, due.round), to: vault.open(due.envelope).to, since }, limiter),
    limits,
    putOff,
  );
  await putOff();
  return recordEvents(ctx, provider, found);
};
