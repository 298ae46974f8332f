import {
  type Delivery,
  deduplicates,
  type Effect,
  mayHaveGone,
  nextRound,
  type Refusal,
  type Rules,
  toClosed,
  toQueue,
  toReview,
} from "./delivery";
import { type Bars, scheduledFor, stopOf } from "./gate";
import { onlyThrough, USUAL_ROUTE } from "./routing";
import { type CloseReason, type MessageReason, REVIEW_REASONS } from "./vocabulary";

export interface RetryRequest extends Bars {
  /** Every other delivery of its request goes again too. */
  whole: boolean;
  provider?: string;
  rerender?: boolean;
  acceptDuplicateRisk?: boolean;
  /** Moves it to this stream. */
  stream?: string;
  expiresAt?: number;
  sendNow?: boolean;
}

const FRESH_BUDGET = { spentAttempts: 0, spentMs: 0, strikes: 0, deferrals: 0, deferredSince: null };

/** A deduplicating provider may replay these under the same key, so trying again needs another. */
const REFUSALS: readonly (MessageReason | null)[] = [
  "invalid_recipient",
  "refused",
  "provider_suppressed",
  "invalid_request",
  "auth",
  "account",
];

const BUDGET_REASONS: readonly (MessageReason | null)[] = ["attempts_exhausted", "deadline_exceeded"];

const wasSent = ({ state }: Delivery): boolean => state === "accepted" || state === "delivered";

/** The provider holds this key with other content: it would refuse the key again, and may have sent the mail. */
const keyIsBurnt = ({ inDoubt, reason }: Delivery): boolean => inDoubt && reason === "invalid_request";

function risksDuplicate(delivery: Delivery, { provider, whole }: RetryRequest, rules: Rules): boolean {
  if (!delivery.inDoubt) return wasSent(delivery);
  const elsewhere = provider !== undefined && provider !== delivery.provider;
  return elsewhere || !whole || keyIsBurnt(delivery) || !deduplicates(delivery, rules);
}

/** `asked` is the delivery with the expiry and the schedule that the request gives it. */
function refuseRetry(asked: Delivery, request: RetryRequest, rules: Rules, wasEarly: boolean): Refusal | undefined {
  const { provider, rerender, stream, expiresAt, sendNow } = request;
  const changes = provider || rerender || stream || expiresAt || (sendNow && wasEarly);
  if (asked.state === "sending" || (asked.state === "pending_delivery" && !changes)) return "wrong_state";
  if (rerender && asked.inDoubt) return "wrong_state";
  const stop = stopOf(asked, request, rules.now);
  if (stop && stop !== "early") return stop === "closed" ? "wrong_state" : stop;
  // Guard: a retry that may duplicate needs consent.
  return risksDuplicate(asked, request, rules) && !request.acceptDuplicateRisk ? "duplicate_risk" : undefined;
}

/** The provider's own wait still holds, unless it outlasts the message and so could never be met. */
function earliestAttempt({ notBefore, expiresAt }: Delivery, now: number): number {
  const asked = notBefore ?? now;
  return asked < expiresAt ? Math.max(now, asked) : now;
}

/** A person's retry. On queued mail it changes only the route, the expiry or the schedule. */
export function afterRetry(delivery: Delivery, request: RetryRequest, rules: Rules): Effect {
  const wasEarly = rules.now < scheduledFor(delivery);
  const { stream = delivery.stream, expiresAt = delivery.expiresAt } = request;
  const sendNow = delivery.sendNow || (wasEarly && request.sendNow === true);
  const asked = { ...delivery, expiresAt, sendNow };
  const refusal = refuseRetry(asked, request, rules, wasEarly);
  if (refusal) return { refusal };

  const risky = risksDuplicate(delivery, request, rules);
  const answered = delivery.evidence !== null || REFUSALS.includes(delivery.reason);
  const opensRound = delivery.inDoubt ? keyIsBurnt(delivery) : answered && delivery.roundStartedAt !== null;
  const staysInDoubt = delivery.inDoubt && !opensRound;
  const fixedTo = request.provider ?? (staysInDoubt ? delivery.provider : null);
  const queued = delivery.state === "pending_delivery";
  const elsewhere = request.provider !== undefined && request.provider !== delivery.provider;
  const dueAt = elsewhere ? rules.now : earliestAttempt(asked, rules.now);
  return {
    set: {
      stream,
      canary: delivery.canary && stream === delivery.stream,
      expiresAt,
      sendNow,
      closeAfter: null,
      ...((!queued || wasEarly) && toQueue(Math.max(dueAt, scheduledFor(asked)))),
      ...(!queued && FRESH_BUDGET),
      ...(opensRound && nextRound(delivery)),
      ...(fixedTo ? onlyThrough(fixedTo) : (!queued || request.stream) && USUAL_ROUTE),
      mayRepeat: staysInDoubt && risky,
      possibleDuplicate: delivery.possibleDuplicate || risky,
    },
  };
}

/** `recovery: automatic`: once, and only where repeating is safe. The claim sees whether its request is still whole. */
export function afterRecovery(delivery: Delivery, bars: Bars, rules: Rules): Effect {
  if (delivery.state !== "needs_review" || !BUDGET_REASONS.includes(delivery.reason) || delivery.recovered) return {};
  if (bars.superseded) return { set: toClosed("superseded") };
  return { set: { ...afterRetry(delivery, { whole: true }, rules).set, recovered: true } };
}

/** Without a reason it is a person's close, which is refused where there is nothing to close. */
export function afterClose(delivery: Delivery, reason: CloseReason | undefined): Effect {
  const { state, evidence } = delivery;
  const isOpen = state === "pending_delivery" || state === "unconfirmed" || state === "needs_review";
  if (reason) return { set: isOpen ? toClosed(reason) : state === "sending" ? { closeAfter: reason } : undefined };
  // A lift would send it.
  const isStopped = state === "undeliverable" && evidence === null;
  if (!isOpen && !isStopped) return { refusal: "wrong_state" };
  // Guard: mail that may have gone is never called cancelled.
  return { set: toClosed(state === "needs_review" || mayHaveGone(delivery) ? "dismissed" : "cancelled") };
}

/** Its group has newer mail. A request in doubt goes on until it is answered or in review, and the newer mail waits. */
export function afterSupersede(delivery: Delivery): Effect {
  const { state, inDoubt } = delivery;
  if (inDoubt && (state === "pending_delivery" || state === "unconfirmed")) return {};
  return state === "undeliverable" ? { set: toClosed("superseded") } : afterClose(delivery, "superseded");
}

/** Undoes a close. `was` is the reason that it had before that. */
export function afterReopen(delivery: Delivery, was: MessageReason | null, { superseded }: Bars): Effect {
  const { state, reason, inDoubt, collapseHash } = delivery;
  const lostItsPlace = reason === "superseded" && collapseHash !== null;
  if (state !== "closed" || !(lostItsPlace || reason === "cancelled" || reason === "dismissed" || reason === "lapsed"))
    return { refusal: "wrong_state" };
  if (lostItsPlace && superseded) return { refusal: "superseded" };
  // It must wait for a person. Unroutable mail goes by itself when its route returns, and so would mail not yet recovered.
  const queue = REVIEW_REASONS.find((known) => known === was && known !== "unroutable");
  return {
    set: { ...toReview(queue ?? (inDoubt ? "outcome_unknown" : "reopened")), recovered: true, closeAfter: null },
  };
}

/** Whether a person's word that it was sent settles anything. */
export const awaitsWord = ({ state, inDoubt }: Delivery): boolean => inDoubt && state !== "sending";
