import { parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { redact } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { type NewReceipt, writeReceipts } from "@/lib/ledger/receipts";
import { Tally } from "@/lib/ledger/totals";
import { unclaim } from "@/lib/ledger/unclaim";
import { unendedAttempts, writeReplies } from "@/lib/ledger/write-replies";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import { scopeOf } from "@/lib/policy/scope";
import { streamOf } from "@/lib/settings/settings";
import { learnFrom } from "./learn";
import { type Ending, moveStates, type Steps } from "./move-states";
import type { Finished } from "./send";
import { traceAttempts } from "./trace";

const ACCEPTED: Ending = { after: { state: "accepted", dueAt: null } };

/** Each attempt counts once, by its first end: a late reply adds nothing, nor does a write that is made again. */
async function countAttempts(tx: Context, steps: Steps, tally: Tally): Promise<void> {
  const unsure: Finished[] = [];
  const count = ({ delivery, provider, reply }: Finished): void =>
    tally.addAttempt(delivery.stream, provider, reply.outcome);
  for (const [result, { before }] of steps) {
    if (before.state === "sending" && before.attemptCount === result.delivery.attemptCount) count(result);
    else unsure.push(result);
  }
  // The message has moved on, but an event may have done that, and not the end of this attempt.
  const unended = await unendedAttempts(
    tx,
    unsure.map(({ delivery }) => delivery.id),
  );
  for (const result of unsure) {
    const { id, attemptCount } = result.delivery;
    if (unended.some(({ messageId, number }) => messageId === id && number === attemptCount)) count(result);
  }
}

async function recordReplies(tx: Context, steps: Steps): Promise<void> {
  const rows = [...steps].map(([{ delivery, finishedAt, reply }, { delay }]) => ({
    messageId: delivery.id,
    number: delivery.attemptCount,
    finishedAt,
    outcome: reply.outcome,
    scope: scopeOf(reply),
    status: reply.status,
    body: reply.body,
    providerRequestId: reply.requestId,
    waitMs: reply.waitMs && Math.ceil(reply.waitMs),
    delayMs: delay && Math.ceil(delay.delayMs),
    delayReason: delay?.delayReason,
  }));
  await writeReplies(tx, rows);
}

function suppressionsFrom({ settings }: Context, steps: Steps): NewSuppression[] {
  return [...steps].flatMap(([{ to, reply, delivery }, { suppress }]) => {
    const address = suppress && to ? parseAddress(to) : null;
    if (!address) return [];
    const observed = streamOf(settings, delivery.stream).suppression === "observe";
    return [
      {
        address,
        reason: "invalid_recipient",
        stream: null,
        source: "reply",
        messageId: delivery.id,
        diagnostic: reply.body,
        observed,
      },
    ];
  });
}

function logAttempt(
  { log }: Context,
  { delivery, provider, reply, accountId }: Finished,
  { after, delay }: Ending,
): void {
  const line = {
    accountId: accountId && redact(accountId),
    messageId: delivery.id,
    attempt: delivery.attemptCount,
    provider,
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

function receiptsFrom(results: readonly Finished[]): NewReceipt[] {
  return results.flatMap(({ delivery, provider, finishedAt, reply: { outcome, providerMessageId } }) => {
    if (outcome !== "accepted" || !providerMessageId) return [];
    const { id: messageId, round, verificationId } = delivery;
    return {
      provider,
      providerMessageId,
      messageId,
      round,
      acceptedAt: finishedAt,
      isVerification: verificationId !== null,
    };
  });
}

/** Writes the ends of attempts, each for a different message, and all that follows from them. */
export async function writeResults(tx: Context, results: readonly Finished[]): Promise<[Finished, Ending][]> {
  const tally = new Tally();
  const { accepted, steps } = await moveStates(tx, results, tally);
  // One that was erased meanwhile has no step.
  const known = new Set([...steps.keys()].map(({ delivery }) => delivery.id));
  await countAttempts(tx, steps, tally);
  await recordReplies(tx, steps);
  await apply(tx, { suppress: suppressionsFrom(tx, steps) });
  await writeReceipts(tx, receiptsFrom(results.filter(({ delivery }) => known.has(delivery.id))));
  // Together, which spares a round trip.
  await Promise.all([tally.write(tx), learnFrom(tx, results)]);
  return [...accepted.map((result): [Finished, Ending] => [result, ACCEPTED]), ...steps];
}

export async function settle(ctx: Context, results: readonly Finished[]): Promise<void> {
  const unsent = results.flatMap(({ place, delivery, startedAt }) => (place ? { place, delivery, startedAt } : []));
  const sent = results.filter(({ place }) => !place);
  if (unsent.length > 0) await transact(ctx, (tx) => unclaim(tx, unsent));
  if (sent.length === 0) return;
  const endings = await transact(ctx, (tx) => writeResults(tx, sent));
  for (const [result, ending] of endings) logAttempt(ctx, result, ending);
  if (ctx.tracer) await traceAttempts(ctx, ctx.tracer, endings);
}
