import { parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { redact } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { type NewReceipt, writeReceipts } from "@/lib/ledger/receipts";
import { writeReplies } from "@/lib/ledger/write-replies";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import type { Step } from "@/lib/policy/delivery";
import { scopeOf } from "@/lib/policy/scope";
import { streamOf } from "@/lib/settings/settings";
import { learnFrom } from "./learn";
import { moveStates, type Steps } from "./move-states";
import type { Finished } from "./send";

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
  { after, delay }: Step,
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
export async function writeResults(tx: Context, results: readonly Finished[]): Promise<Steps> {
  const steps = await moveStates(tx, results);
  // One that was erased meanwhile has no step.
  const known = new Set([...steps.keys()].map(({ delivery }) => delivery.id));
  await recordReplies(tx, steps);
  await apply(tx, { suppress: suppressionsFrom(tx, steps) });
  await writeReceipts(tx, receiptsFrom(results.filter(({ delivery }) => known.has(delivery.id))));
  await learnFrom(tx, results);
  return steps;
}

export async function settle(ctx: Context, results: readonly Finished[]): Promise<void> {
  if (results.length === 0) return;
  const steps = await transact(ctx, (tx) => writeResults(tx, results));
  for (const [result, step] of steps) logAttempt(ctx, result, step);
}
