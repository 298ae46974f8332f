import type { DeliveryRow } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { redact } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { Tally } from "@/lib/ledger/counts/totals";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { decide } from "@/lib/ledger/deliveries/rules";
import { type ReplyRow, unendedAttempts, writeReplies } from "@/lib/ledger/deliveries/write-attempts";
import { type NewReceipt, writeReceipts } from "@/lib/ledger/events/receipts";
import type { NewSuppression } from "@/lib/ledger/suppressions/write-suppressions";
import { itemIdOf } from "@/lib/policy/request";
import { scopeOf } from "@/lib/policy/scope";
import type { Fact } from "@/lib/policy/transition";
import { streamOf } from "@/lib/settings/settings";
import { learnFrom } from "./learn";
import type { Answer, Finished } from "./send";
import { type Ending, traceAttempts } from "./trace";

function factOf({ provider, probing, startedAt }: Finished, { delivery, reply, own, passTo, apart }: Answer): Fact {
  const { outcome, scope, providerMessageId, status, waitMs, keyConflict } = reply;
  if (outcome === "accepted")
    return { kind: "evidence", round: delivery.round, evidence: "accepted", source: { provider, providerMessageId } };
  const failure = { provider, probing, startedAt, outcome, scope, status, waitMs, keyConflict, passTo, apart };
  return own
    ? { kind: "own_failure", claimed: delivery, ...failure }
    : { kind: "failure", number: delivery.attemptCount, ...failure };
}

/** Each attempt counts once, by its first end: a late reply adds nothing, nor does a write that is made again. */
async function countAttempts(tx: Context, endings: readonly Ending[], tally: Tally): Promise<void> {
  const isCurrent = ({ delivery, step: { before } }: Ending): boolean =>
    before.state === "sending" && before.attemptCount === delivery.attemptCount;
  // The delivery has moved on, but an event may have done that, and not the end of this attempt.
  const unended = await unendedAttempts(
    tx,
    endings.flatMap((one) => (isCurrent(one) ? [] : one.delivery.id)),
  );
  for (const ending of endings) {
    const { id, attemptCount, stream } = ending.delivery;
    if (isCurrent(ending) || unended.some(({ messageId, number }) => messageId === id && number === attemptCount))
      tally.addAttempt(stream, ending.request.provider, ending.reply.outcome);
  }
}

const replyRow = ({ delivery, reply, request, step: { delay } }: Ending): ReplyRow => ({
  messageId: delivery.id,
  number: delivery.attemptCount,
  finishedAt: request.finishedAt,
  outcome: reply.outcome,
  scope: scopeOf(reply),
  status: reply.status,
  // Guard: a person can read what the provider said.
  body: reply.body,
  providerRequestId: reply.requestId,
  waitMs: reply.waitMs && Math.ceil(reply.waitMs),
  delayMs: delay && Math.ceil(delay.delayMs),
  delayReason: delay?.delayReason,
});

function suppressionsFrom({ settings }: Context, { address: text, reply, delivery, step }: Ending): NewSuppression[] {
  const address = step.suppress && text ? parseAddress(text) : null;
  if (!address) return [];
  const observed = streamOf(settings, delivery.stream).suppression === "observe";
  const cause = {
    reason: "invalid_recipient",
    source: "reply",
    messageId: delivery.id,
    diagnostic: reply.body,
  } as const;
  return [{ address, stream: null, observed, ...cause }];
}

/** An item has one receipt, which its first delivery stores. */
function receiptsFrom({ delivery, request, reply: { outcome, providerMessageId } }: Ending): NewReceipt[] {
  if (outcome !== "accepted" || !providerMessageId) return [];
  const { id: messageId, round, verificationId } = delivery;
  const { provider, finishedAt: acceptedAt } = request;
  return [{ provider, providerMessageId, messageId, round, acceptedAt, isVerification: verificationId !== null }];
}

function logAttempt({ log }: Context, { delivery, request, reply, accountId, step: { after, delay } }: Ending): void {
  const line = {
    accountId: accountId ? redact(accountId) : null,
    messageId: delivery.id,
    attempt: delivery.attemptCount,
    provider: request.provider,
    outcome: reply.outcome,
    status: reply.status,
    providerRequestId: reply.requestId,
    recipientHash: delivery.addressHash,
    delayMs: delay?.delayMs ?? null,
    delayReason: delay?.delayReason ?? null,
    nextAttemptAt: after.state === "pending_delivery" ? iso(after.dueAt) : null,
  };
  log.info(line, "attempt");
}

/** Writes the ends of requests, no two with a delivery in common, and all that follows from them. */
export async function writeResults(tx: Context, requests: readonly Finished[]): Promise<Ending[]> {
  const ids = requests.flatMap(({ answers }) => answers.map(({ delivery }) => delivery.id));
  const locked = new Map<string, DeliveryRow>((await lockDeliveries(tx, ids)).map((row) => [row.id, row]));
  const endings = requests.flatMap((request) => {
    const moment = { now: request.finishedAt, random: tx.random() };
    return request.answers.flatMap((answer) => {
      const row = locked.get(answer.delivery.id);
      // One that was erased meanwhile has no row.
      return row ? { ...answer, request, step: decide(tx, row, factOf(request, answer), moment) } : [];
    });
  });
  const tally = new Tally();
  await countAttempts(tx, endings, tally);
  const suppress = endings.flatMap((ending) => suppressionsFrom(tx, ending));
  await apply(tx, { steps: endings.map(({ step }) => step), suppress, tally });
  await Promise.all([
    writeReplies(tx, endings.map(replyRow)),
    writeReceipts(tx, endings.flatMap(receiptsFrom)),
    tally.write(tx),
  ]);
  await learnFrom(tx, requests);
  return endings;
}

export async function settle(ctx: Context, requests: readonly Finished[]): Promise<void> {
  if (requests.length === 0) return;
  const endings = await transact(ctx, (tx) => writeResults(tx, requests));
  for (const ending of endings) logAttempt(ctx, ending);
  if (ctx.tracer)
    await traceAttempts(
      ctx,
      ctx.tracer,
      endings.filter(({ delivery, own }) => own || delivery.id === itemIdOf(delivery)),
    );
}
