import {
  awaitEvidence,
  type Delivery,
  deduplicates,
  type Effect,
  nextRound,
  type Rules,
  toClosed,
  toQueue,
  toReview,
} from "./delivery";
import { causeOf, type ProbeCause } from "./pacing";
import { decideDeferral, decideRetry } from "./retry";
import type { Route } from "./routing";
import { onlyThrough } from "./routing";
import type { Scope } from "./scope";
import type { Outcome, StatusClass } from "./vocabulary";

export interface FailedAttempt {
  provider: string;
  startedAt: number;
  /** What this attempt was probing for, if it was a probe. */
  probing: ProbeCause | null;
  outcome: Exclude<Outcome, "accepted">;
  scope?: Scope;
  status: number | null;
  waitMs: number | null;
  keyConflict?: boolean;
  /** It goes on at once by this route: the provider cannot carry it, or refused it only for another address. */
  passTo?: Route;
  /** Its item, of this many deliveries, goes on apart from its batch. `answered` is that the reply said what became of it. */
  apart?: { requestSize: number; answered: boolean };
}

const STRIKES_BEFORE_FAILOVER = 2;

function statusClassOf({ outcome, status }: FailedAttempt): StatusClass {
  if (status === null || (outcome === "unknown" && status < 400)) return "no_reply";
  if (outcome === "throttled" || status === 429) return "429";
  return status >= 500 ? "5xx" : "4xx";
}

function tryAgain(delivery: Delivery, attempt: FailedAttempt, rules: Rules): Effect {
  if (attempt.probing) {
    const delay = attempt.waitMs ? ({ delayMs: attempt.waitMs, delayReason: "retry_after" } as const) : undefined;
    return { set: toQueue(rules.now + (attempt.waitMs ?? 0)), delay };
  }
  const { spentAttempts: attempts, spentMs: elapsedMs } = delivery;
  const decision = decideRetry(rules.retry, { attempts, elapsedMs, waitMs: attempt.waitMs, random: rules.random });
  // Guard: a spent budget goes to review, and blames no address.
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
  if (attempt.passTo) return { set: { ...toQueue(rules.now), ...attempt.passTo } };
  // The sender's hold now decides where and when it goes.
  if (attempt.scope === "sender") return { set: toQueue(rules.now + (attempt.waitMs ?? 0)) };
  const mayMove = !delivery.inDoubt && delivery.route !== "only";
  const next = rules.providers[rules.providers.indexOf(attempt.provider) + 1];
  const moveTo = (provider: string): Partial<Delivery> => ({ route: "from", routeProvider: provider, strikes: 0 });

  switch (attempt.outcome) {
    case "deferred":
      return defer(delivery, attempt, rules);
    case "throttled":
      return tryAgain(delivery, attempt, rules);
    case "unknown":
      if (deduplicates(delivery, rules)) return tryAgain(delivery, attempt, rules);
      // Its one permitted extra copy may be what is now in doubt.
      return { set: copySpent ? toReview("outcome_unknown") : awaitEvidence(delivery, rules) };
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
export function afterFailure(delivery: Delivery, { apart, ...attempt }: FailedAttempt, rules: Rules): Effect {
  // A repeat under the batch's key gives the first answer, so an item's own refusal there ends its doubt.
  if (apart && (!delivery.inDoubt || (apart.answered && !delivery.mayRepeat))) {
    const alone = { batchId: null, requestSize: apart.requestSize, inDoubt: false };
    const effect = afterFailure({ ...delivery, ...alone }, attempt, rules);
    return { ...effect, set: { ...alone, ...effect.set } };
  }
  const doubted = attempt.outcome === "unknown" || attempt.keyConflict === true;
  const spendsBudget =
    !attempt.probing && !attempt.passTo && attempt.outcome !== "deferred" && attempt.scope !== "sender";
  const recorded: Partial<Delivery> = {
    statusClass: statusClassOf(attempt),
    notBefore: attempt.waitMs ? rules.now + attempt.waitMs : null,
    strikes: attempt.outcome === "unavailable" && spendsBudget ? delivery.strikes + 1 : 0,
    ...(spendsBudget && {
      spentAttempts: delivery.spentAttempts + 1,
      spentMs: delivery.spentMs + Math.max(0, rules.now - attempt.startedAt),
    }),
    // Guard: mail in doubt stays with its provider.
    ...(doubted && { inDoubt: true, mayRepeat: false, ...onlyThrough(attempt.provider) }),
  };
  const effect = nextStep({ ...delivery, ...recorded }, attempt, rules, delivery.mayRepeat);
  const set = { ...recorded, ...effect.set, closeAfter: null };
  // A newer message of its group must not overtake a request in doubt, so that one stays open.
  const holdsItsGroup = delivery.collapseHash !== null && (doubted || delivery.inDoubt);
  if (!delivery.closeAfter || effect.suppress || holdsItsGroup) return { ...effect, set };
  return { set: { ...set, ...toClosed(delivery.closeAfter) } };
}

/**
 * A refusal of one address is surer than what was inferred about it since the claim, from an expired lease or from word
 * of another address. The address leaves its request, unless an earlier try of that may have reached it.
 */
export function afterOwnFailure(current: Delivery, claimed: Delivery, attempt: FailedAttempt, rules: Rules): Effect {
  const { round, attemptCount, state, evidence, closeAfter } = current;
  const isSettled = state === "closed" || (evidence !== null && evidence !== "accepted");
  if (round !== claimed.round || attemptCount !== claimed.attemptCount || isSettled) return {};
  const effect = afterFailure({ ...claimed, closeAfter }, attempt, rules);
  const after = { ...claimed, ...effect.set };
  return { ...effect, set: after.inDoubt ? after : { ...after, ...nextRound(after) } };
}
