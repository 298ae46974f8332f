import type { DeliveryRow } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { redact } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/lock";
import { writeReceipts } from "@/lib/ledger/receipts";
import { decide } from "@/lib/ledger/rules";
import { writeReplies } from "@/lib/ledger/write-replies";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import type { Step } from "@/lib/policy/delivery";
import { scopeOf } from "@/lib/policy/scope";
import type { Fact } from "@/lib/policy/transition";
import { streamOf } from "@/lib/settings/settings";
import { learnFrom } from "./learn";
import type { Finished } from "./send";

type Steps = Map<Finished, Step<DeliveryRow>>;

function factOf({ delivery, provider, probing, startedAt, reply, sender, passTo }: Finished): Fact {
  const { outcome, scope, providerMessageId, status, waitMs, keyConflict } = reply;
  if (outcome === "accepted")
    return { kind: "evidence", round: delivery.round, evidence: "accepted", source: { provider, providerMessageId } };
  return {
    kind: "failure",
    number: delivery.attemptCount,
    provider,
    probing,
    startedAt,
    outcome,
    scope,
    senderHash: sender?.hash,
    status,
    waitMs,
    keyConflict,
    passTo,
  };
}

/** Decides from the rows as they were claimed, which saves reading them again. The few that changed since are redone. */
async function moveStates(tx: Context, results: readonly Finished[]): Promise<Steps> {
  const steps: Steps = new Map();
  const step = (result: Finished, from: DeliveryRow): Step<DeliveryRow> => {
    const decided = decide(tx, from, factOf(result), result.finishedAt);
    steps.set(result, decided);
    return decided;
  };
  const underLock = async (those: readonly Finished[]): Promise<void> => {
    const current = new Map(
      (
        await lockDeliveries(
          tx,
          those.map(({ delivery }) => delivery.id),
        )
      ).map((row) => [row.id, row]),
    );
    const moves = those.flatMap((result) => {
      const row = current.get(result.delivery.id);
      steps.delete(result);
      return row ? [step(result, row)] : [];
    });
    await apply(tx, { steps: moves });
  };
  await underLock(results.filter(({ delivery }) => delivery.verificationId !== null));
  const plain = results.filter(({ delivery }) => delivery.verificationId === null);
  const { stale } = await apply(tx, { steps: plain.map((result) => step(result, result.delivery)) });
  await underLock(plain.filter(({ delivery }) => stale.includes(delivery.id)));
  return steps;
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

function receiptsFrom(steps: Steps): Parameters<typeof writeReceipts>[1] {
  return [...steps.keys()].flatMap(({ delivery, provider, finishedAt, reply: { outcome, providerMessageId } }) => {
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
  await recordReplies(tx, steps);
  await apply(tx, { suppress: suppressionsFrom(tx, steps) });
  await writeReceipts(tx, receiptsFrom(steps));
  await learnFrom(tx, results);
  return steps;
}

export async function settle(ctx: Context, results: readonly Finished[]): Promise<void> {
  if (results.length === 0) return;
  const steps = await transact(ctx, (tx) => writeResults(tx, results));
  for (const [result, step] of steps) logAttempt(ctx, result, step);
}
