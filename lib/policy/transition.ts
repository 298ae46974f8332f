import {
  afterClose,
  afterRecovery,
  afterReopen,
  afterRetry,
  afterSupersede,
  awaitsWord,
  type RetryRequest,
} from "./after-action";
import { afterFailure, afterOwnFailure, type FailedAttempt } from "./after-reply";
import {
  awaitEvidence,
  type Delivery,
  deduplicates,
  type Effect,
  nextRound,
  type Rules,
  type Step,
  toClosed,
  toQueue,
  toReview,
} from "./delivery";
import { afterEvidence, type Proof } from "./evidence";
import { afterCheck, type Bars, type Check, scheduledFor } from "./gate";
import type { Membership } from "./request";
import { onlyThrough } from "./routing";
import type { CloseReason, MessageReason } from "./vocabulary";

/** The ledger came back from a backup, and may be behind the provider that would have had this request. */
interface Restore extends Membership {
  provider: string;
  /** No other request could have carried it, so repeating this one is as safe as ever. */
  certain: boolean;
}

export type Fact =
  /** The gate, which comes before every attempt. */
  | ({ kind: "check" } & Check)
  | ({ kind: "claim"; provider: string; leaseUntil: number } & Membership)
  /** An acceptance, an event or a confirmed link. */
  | ({ kind: "evidence" } & Proof)
  /** Any other end of attempt `number`, an expired lease included. */
  | ({ kind: "failure"; number: number } & FailedAttempt)
  /** The same for this address alone, when it was as `claimed`. The rest of its request had another answer. */
  | ({ kind: "own_failure"; claimed: Delivery } & FailedAttempt)
  | { kind: "no_evidence" }
  /** It last changed in the future, so a clock was fast. */
  | { kind: "clock_was_fast" }
  /** Something was done about its verification, which anyone who saw it before should hear of. */
  | { kind: "touched" }
  /** No running process can route it, or one can again. */
  | { kind: "unroutable" }
  | ({ kind: "routable" } & Bars)
  /** Its message's first recipient was erased, and the content with them. */
  | { kind: "content_erased" }
  | { kind: "rerendered"; sender: Pick<Delivery, "senderHash" | "senderDomain"> }
  | ({ kind: "retry" } & RetryRequest)
  | ({ kind: "recover" } & Bars)
  | { kind: "close"; reason?: CloseReason }
  | { kind: "supersede" }
  | ({ kind: "reopen"; was: MessageReason | null } & Bars)
  /** A person has found it in the provider's own log. */
  | { kind: "mark_sent" }
  | ({ kind: "restored" } & Restore);

function afterClaim(delivery: Delivery, fact: Extract<Fact, { kind: "claim" }>, { now, credentialOf }: Rules): Effect {
  const { provider, leaseUntil, itemId, batchId, requestSize } = fact;
  return {
    set: {
      state: "sending",
      dueAt: leaseUntil,
      attemptCount: delivery.attemptCount + 1,
      roundStartedAt: delivery.roundStartedAt ?? now,
      strikes: delivery.provider === provider ? delivery.strikes : 0,
      provider,
      credential: credentialOf(provider),
      itemId,
      batchId,
      requestSize,
    },
  };
}

function afterSilence(delivery: Delivery, rules: Rules): Effect {
  if (delivery.state !== "unconfirmed" || rules.now < (delivery.dueAt ?? 0)) return {};
  const budgetLeft = delivery.spentAttempts < rules.retry.attempts;
  if (rules.whenUnsure === "review" || !budgetLeft) return { set: toReview("outcome_unknown") };
  return {
    set: { ...toQueue(Math.max(rules.now, delivery.notBefore ?? 0)), mayRepeat: true, possibleDuplicate: true },
  };
}

/** Keeps each wait as long as it was. A schedule is the app's own time, and stays. */
function afterFastClock(delivery: Delivery, now: number): Effect {
  const { changedAt, dueAt, notBefore, roundStartedAt, deferredSince } = delivery;
  const back = (time: number | null): number | null => time && time - Math.max(0, changedAt - now);
  const byNow = (time: number | null): number | null => time && Math.min(time, now);
  const due = dueAt && Math.max(back(dueAt) ?? now, scheduledFor(delivery));
  return {
    set: {
      changedAt: now,
      dueAt: due,
      notBefore: back(notBefore),
      roundStartedAt: byNow(roundStartedAt),
      deferredSince: byNow(deferredSince),
    },
  };
}

function afterRestore(delivery: Delivery, restore: Restore, rules: Rules): Effect {
  const { provider, certain, itemId, batchId, requestSize } = restore;
  // The earliest that the lost history can have sent it, so that the key window is never overrated.
  const roundStartedAt = delivery.roundStartedAt ?? Math.min(rules.now, delivery.dueAt ?? rules.now);
  const credential = (delivery.provider === provider && delivery.credential) || rules.credentialOf(provider);
  const doubt = {
    ...onlyThrough(provider),
    provider,
    credential,
    roundStartedAt,
    itemId,
    inDoubt: true,
    mayRepeat: false,
  };
  // A request of no known size is never repeated as if it were whole.
  if (!certain) return { set: { ...doubt, requestSize: null, ...toReview("outcome_unknown") } };
  const doubted = { ...delivery, ...doubt, batchId, requestSize };
  return {
    set: { ...doubted, ...(deduplicates(doubted, rules) ? toQueue(rules.now) : awaitEvidence(doubted, rules)) },
  };
}

function rule(delivery: Delivery, fact: Fact, rules: Rules): Effect {
  const { state, reason, round } = delivery;
  switch (fact.kind) {
    case "check":
      return afterCheck(delivery, fact, rules);
    case "claim":
      return afterClaim(delivery, fact, rules);
    case "evidence":
      return afterEvidence(delivery, fact, rules.now);
    case "failure":
      // A worker that lost its lease may still report. Its failure is old news.
      return state === "sending" && delivery.attemptCount === fact.number ? afterFailure(delivery, fact, rules) : {};
    case "own_failure":
      return afterOwnFailure(delivery, fact.claimed, fact, rules);
    case "no_evidence":
      return afterSilence(delivery, rules);
    case "clock_was_fast":
      return afterFastClock(delivery, rules.now);
    case "touched":
      return { set: {} };
    case "unroutable":
      return state === "pending_delivery" ? { set: toReview("unroutable") } : {};
    case "routable":
      // Guard: mail comes back with its route.
      return reason === "unroutable" ? { set: fact.superseded ? toClosed("superseded") : toQueue(rules.now) } : {};
    case "content_erased":
      return state === "pending_delivery" ? { set: toReview("content_erased") } : {};
    case "rerendered": {
      const keyIsSpent = delivery.roundStartedAt !== null && delivery.evidence === null;
      return { set: { ...fact.sender, ...(keyIsSpent && nextRound(delivery)) } };
    }
    case "retry":
      return afterRetry(delivery, fact, rules);
    case "recover":
      return afterRecovery(delivery, fact, rules);
    case "close":
      return afterClose(delivery, fact.reason);
    case "supersede":
      return afterSupersede(delivery);
    case "reopen":
      return afterReopen(delivery, fact.was, fact);
    case "mark_sent":
      if (!awaitsWord(delivery)) return { refusal: "wrong_state" };
      return afterEvidence(delivery, { round, evidence: "accepted" }, rules.now);
    case "restored":
      return afterRestore(delivery, fact, rules);
  }
}

/** The one place that decides what a fact does to a delivery. Pure: `ledger/apply` writes the result. */
export function transition<D extends Delivery>(before: D, fact: Fact, rules: Rules): Step<D> {
  const { set, delay, suppress, refusal } = rule(before, fact, rules);
  if (!set) return { before, after: before, refusal };
  const after = { ...before, ...set, version: before.version + 1 };
  if (after.state !== before.state || after.reason !== before.reason) after.changedAt = rules.now;
  return { before, after, delay, suppress };
}
