import { afterFailure, awaitEvidence, type FailedAttempt } from "./after-reply";
import { afterClose, afterRecovery, afterReopen, afterRetry, awaitsWord, type RetryRequest } from "./after-request";
import {
  type Delivery,
  deduplicates,
  type Effect,
  EVIDENCE,
  type Evidence,
  nextRound,
  type Rules,
  type Step,
  toQueue,
  toReview,
} from "./delivery";
import { isFixedLane, lanes, withPrefixOf } from "./routing";
import { type CloseReason, OPEN_STATES, type ReviewReason } from "./vocabulary";

interface EvidenceFact {
  kind: "evidence";
  round: number;
  evidence: Evidence;
  /** What earlier events seemed to show, and the whole round now contradicts. */
  overrules?: readonly Evidence[];
  source?: { provider: string; providerMessageId: string | null };
}

export type Fact =
  /** An acceptance, an event or a confirmed link. */
  | EvidenceFact
  /** Any other end of attempt `number`, an expired lease included. */
  | ({ kind: "failure"; number: number } & FailedAttempt)
  /** The checks that come before every attempt. */
  | { kind: "check"; suppressed: boolean; notAllowed?: boolean }
  | { kind: "no_evidence" }
  /** No running process serves its lane, or one does again. */
  | { kind: "unroutable"; streamServed: boolean }
  | { kind: "routable" }
  /** Another of its recipients was erased, and the content with them. */
  | { kind: "content_erased" }
  | ({ kind: "retry" } & RetryRequest)
  | { kind: "recover" }
  | { kind: "close"; reason?: CloseReason }
  | { kind: "reopen"; was?: ReviewReason }
  /** A person has found it in the provider's own log. */
  | { kind: "mark_sent" }
  /** The ledger came back from a backup, and may be behind the provider. */
  | { kind: "restored"; provider: string };

function stateShownBy(evidence: Evidence): Partial<Delivery> {
  if (evidence === "accepted") return { state: "accepted", reason: null, statusClass: null };
  if (evidence === "delivered" || evidence === "confirmed")
    return { state: "delivered", reason: null, statusClass: null };
  const state = evidence === "invalid_recipient" ? "undeliverable" : "needs_review";
  return { state, reason: evidence, statusClass: "bounce" };
}

function afterEvidence(delivery: Delivery, { round, evidence, overrules, source }: EvidenceFact): Effect {
  if (round !== delivery.round || delivery.state === "closed") return {};
  const learned = delivery.providerMessageId === null && source?.providerMessageId ? source : undefined;
  const known = delivery.evidence === null ? -1 : EVIDENCE.indexOf(delivery.evidence);
  const corrects =
    delivery.evidence !== null && delivery.evidence !== evidence && overrules?.includes(delivery.evidence);
  if (EVIDENCE.indexOf(evidence) <= known && !corrects) return { set: learned };
  // This runs for every message sent, and V8 is several times slower at spreading one object over another.
  const settledBy = (shown: Evidence): Partial<Delivery> =>
    Object.assign(
      {
        evidence: shown,
        unsentSince: null,
        dueAt: null,
        notBefore: null,
        closeAfter: null,
        inDoubt: false,
        mayRepeat: false,
      },
      learned,
      stateShownBy(shown),
    );
  // Word of one address shows that the provider took the request, and no more about the others.
  return { set: settledBy(evidence), others: delivery.kind ? settledBy("accepted") : undefined };
}

function afterCheck(
  delivery: Delivery,
  { suppressed, notAllowed }: Extract<Fact, { kind: "check" }>,
  rules: Rules,
): Effect {
  const { state, secret, evidence } = delivery;
  // Its link is dead by now, so there is nothing for a person to decide.
  if (
    secret &&
    rules.now >= delivery.expiresAt &&
    evidence === null &&
    state !== "sending" &&
    OPEN_STATES.includes(state)
  )
    return { set: { state: "closed", reason: "expired", dueAt: null } };
  if (state !== "pending_delivery") return {};
  if (notAllowed) return { set: { state: "closed", reason: "not_allowed", dueAt: null }, others: {} };
  if (suppressed)
    return { set: { state: "undeliverable", reason: "suppressed", dueAt: null, statusClass: null }, others: {} };
  if (rules.now >= delivery.expiresAt) return { set: toReview("expired") };
  const unsafe = delivery.inDoubt && !delivery.mayRepeat && !deduplicates(delivery, rules);
  return unsafe ? { set: awaitEvidence(delivery, rules, false) } : {};
}

function afterSilence(delivery: Delivery, rules: Rules): Effect {
  if (delivery.state !== "unconfirmed" || rules.now < (delivery.dueAt ?? 0)) return {};
  const budgetLeft = delivery.spentAttempts < rules.retry.attempts;
  if (rules.whenUnsure === "review" || !budgetLeft) return { set: toReview("outcome_unknown") };
  const queued = toQueue(Math.max(rules.now, delivery.notBefore ?? 0));
  return {
    set: { ...queued, ...(delivery.keySpent && nextRound(delivery)), mayRepeat: true, possibleDuplicate: true },
  };
}

function afterLostRoute({ state, lane, stream, canary }: Delivery, streamServed: boolean): Effect {
  if (state !== "pending_delivery") return {};
  // Mail that had only failed over to the provider that left is not tied to it.
  return { set: streamServed && !isFixedLane(lane) ? { lane: lanes.usual(stream, canary) } : toReview("unroutable") };
}

function afterRestore(delivery: Delivery, likelyProvider: string, rules: Rules): Effect {
  const { state, stream } = delivery;
  if (state !== "pending_delivery" && state !== "sending") return {};
  const provider = (state === "sending" || delivery.inDoubt ? delivery.provider : null) ?? likelyProvider;
  // The earliest that the lost history can have sent it, so that the key window is never overrated.
  const roundStartedAt = delivery.roundStartedAt ?? Math.min(rules.now, delivery.dueAt ?? rules.now);
  const doubt = { provider, roundStartedAt, inDoubt: true, mayRepeat: false, lane: lanes.only(stream, provider) };
  const doubted = { ...delivery, ...doubt };
  if (!deduplicates(doubted, rules)) return { set: { ...doubt, ...awaitEvidence(doubted, rules, false) } };
  return { set: { ...doubt, ...(state === "sending" && toQueue(rules.now)) } };
}

function rule(delivery: Delivery, fact: Fact, rules: Rules): Effect {
  switch (fact.kind) {
    case "evidence":
      return afterEvidence(delivery, fact);
    case "failure": {
      // A worker that lost its lease may still report. Its failure is old news.
      const inFlight = delivery.state === "sending" && delivery.attemptCount === fact.number;
      return inFlight ? afterFailure(delivery, fact, rules) : {};
    }
    case "check":
      return afterCheck(delivery, fact, rules);
    case "no_evidence":
      return afterSilence(delivery, rules);
    case "unroutable":
      return afterLostRoute(delivery, fact.streamServed);
    case "routable":
      return delivery.reason === "unroutable" ? { set: toQueue(rules.now) } : {};
    case "content_erased":
      return delivery.state === "pending_delivery" ? { set: toReview("content_erased") } : {};
    case "retry":
      return afterRetry(delivery, fact, rules);
    case "recover":
      return afterRecovery(delivery, rules);
    case "close":
      return afterClose(delivery, fact.reason);
    case "reopen":
      return afterReopen(delivery, fact.was);
    case "mark_sent":
      if (!awaitsWord(delivery)) return { refusal: "wrong_state" };
      return afterEvidence(delivery, { kind: "evidence", round: delivery.round, evidence: "accepted" });
    case "restored":
      return afterRestore(delivery, fact.provider, rules);
  }
}

/** The one place that decides what a fact does to a message. Pure: `ledger/apply` writes the result. */
export function transition<D extends Delivery>(before: D, fact: Fact, rules: Rules): Step<D> {
  const { set, delay, suppress, others, refusal } = rule(before, fact, rules);
  // What is not about its own address reaches a follower through its lead.
  if (!set || (before.leadId && !others)) return { before, after: before, refusal };
  const after = { ...before, ...set, version: before.version + 1 };
  if (after.state !== before.state || after.reason !== before.reason) after.changedAt = rules.now;
  if (set.lane) after.lane = withPrefixOf(before.lane, set.lane);
  return { before, after, delay, suppress, others };
}
