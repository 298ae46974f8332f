import { type Delivery, deduplicates, type Effect, type Rules, toQueue, toReview } from "./delivery";
import { causeOf, type ProbeCause } from "./pacing";
import { decideDeferral, decideRetry } from "./retry";
import { isFixedLane, lanes } from "./routing";
import type { Scope } from "./scope";
import type { Outcome, StatusClass } from "./vocabulary";

export interface FailedAttempt {
  provider: string;
  startedAt: number;
  /** What this attempt was probing for, if it was a probe. */
  probing: ProbeCause | null;
  outcome: Exclude<Outcome, "accepted">;
  scope?: Scope;
  senderHash?: string;
  status: number | null;
  waitMs: number | null;
  keyConflict?: boolean;
  /** The lane of the providers that can carry it, when this one cannot. */
  passTo?: string;
}

const STRIKES_BEFORE_FAILOVER = 2;

function statusClassOf({ outcome, status }: FailedAttempt): StatusClass {
  if (status === null || (outcome === "unknown" && status < 400)) return "no_reply";
  if (outcome === "throttled" || status === 429) return "429";
  return status >= 500 ? "5xx" : "4xx";
}

/** A message in doubt waits for evidence, unless its one permitted extra copy is what is now in doubt. */
export function awaitEvidence(delivery: Delivery, rules: Rules, copySpent: boolean): Partial<Delivery> {
  if (copySpent || delivery.provider === null) return toReview("outcome_unknown");
  return { state: "unconfirmed", reason: null, dueAt: rules.now + rules.evidenceWindowMs(delivery.provider) };
}

function tryAgain(delivery: Delivery, attempt: FailedAttempt, rules: Rules): Effect {
  if (attempt.probing) {
    const delay = attempt.waitMs ? ({ delayMs: attempt.waitMs, delayReason: "retry_after" } as const) : undefined;
    return { set: toQueue(rules.now + (attempt.waitMs ?? 0)), delay };
  }
  const { spentAttempts: attempts, spentMs: elapsedMs } = delivery;
  const decision = decideRetry(rules.retry, { attempts, elapsedMs, waitMs: attempt.waitMs, random: rules.random });
  if (!decision.retry) return { set: toReview(decision.reason) };
  const { delayMs, delayReason } = decision;
  return { set: { ...toQueue(rules.now + delayMs), spentMs: elapsedMs + delayMs }, delay: { delayMs, delayReason } };
}

function defer({ deferrals, deferredSince }: Delivery, { waitMs }: FailedAttempt, rules: Rules): Effect {
  const count = { deferrals: deferrals + 1, deferredSince: deferredSince ?? rules.now };
  const elapsedMs = rules.now - count.deferredSince;
  const next = decideDeferral(rules.retry, { attempts: count.deferrals, elapsedMs, waitMs, random: rules.random });
  if (!next.retry) return { set: { ...count, ...toReview(next.reason) } };
  const { delayMs, delayReason } = next;
  return { set: { ...count, ...toQueue(rules.now + delayMs) }, delay: { delayMs, delayReason } };
}

function nextStep(delivery: Delivery, attempt: FailedAttempt, rules: Rules, copySpent: boolean): Effect {
  if (attempt.passTo) return { set: { ...toQueue(rules.now), lane: attempt.passTo } };
  // The sender's hold now decides where and when it goes.
  if (attempt.scope === "sender") return { set: toQueue(rules.now + (attempt.waitMs ?? 0)) };
  const mayMove = !delivery.inDoubt && !isFixedLane(delivery.lane);
  const next = rules.providers[rules.providers.indexOf(attempt.provider) + 1];
  const moveTo = (provider: string): Partial<Delivery> => ({ lane: lanes.from(delivery.stream, provider), strikes: 0 });

  switch (attempt.outcome) {
    case "deferred":
      return defer(delivery, attempt, rules);
    case "throttled":
      return tryAgain(delivery, attempt, rules);
    case "unknown":
      if (deduplicates(delivery, rules)) return tryAgain(delivery, attempt, rules);
      return { set: awaitEvidence(delivery, rules, copySpent) };
    case "unavailable": {
      const effect = tryAgain(delivery, attempt, rules);
      // After the last provider comes the first again: it may have recovered in the meantime.
      const other = next ?? rules.providers[0];
      const moves = mayMove && delivery.strikes >= STRIKES_BEFORE_FAILOVER && other && other !== attempt.provider;
      return moves ? { ...effect, set: { ...effect.set, ...moveTo(other) } } : effect;
    }
    case "auth":
    case "account":
      if (attempt.probing === causeOf(attempt)) return tryAgain(delivery, attempt, rules);
      if (!mayMove || !next || delivery.spentAttempts >= rules.retry.attempts)
        return { set: toReview(attempt.outcome) };
      return { set: { ...toQueue(rules.now + (attempt.waitMs ?? 0)), ...moveTo(next) } };
    case "invalid_recipient":
      return { set: { state: "undeliverable", reason: "invalid_recipient", dueAt: null }, suppress: true };
    default:
      return { set: toReview(attempt.outcome) };
  }
}

/** What follows when the attempt in flight ends in anything but acceptance. */
export function afterFailure(delivery: Delivery, attempt: FailedAttempt, rules: Rules): Effect {
  const doubted = attempt.outcome === "unknown" || attempt.keyConflict === true;
  const spendsBudget =
    !attempt.probing && !attempt.passTo && attempt.outcome !== "deferred" && attempt.scope !== "sender";
  const recorded: Partial<Delivery> = {
    senderHash: attempt.senderHash ?? delivery.senderHash,
    statusClass: statusClassOf(attempt),
    notBefore: attempt.waitMs ? rules.now + attempt.waitMs : null,
    strikes: attempt.outcome === "unavailable" && spendsBudget ? delivery.strikes + 1 : 0,
    ...(spendsBudget && {
      spentAttempts: delivery.spentAttempts + 1,
      spentMs: delivery.spentMs + Math.max(0, rules.now - attempt.startedAt),
    }),
    ...(doubted && { inDoubt: true, mayRepeat: false, lane: lanes.only(delivery.stream, attempt.provider) }),
  };
  const effect = nextStep({ ...delivery, ...recorded }, attempt, rules, delivery.mayRepeat);
  if (delivery.closeAfter && !effect.suppress) {
    return { set: { ...recorded, state: "closed", reason: delivery.closeAfter, dueAt: null, closeAfter: null } };
  }
  return { ...effect, set: { ...recorded, ...effect.set, closeAfter: null } };
}
