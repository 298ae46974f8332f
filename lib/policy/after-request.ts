import {
  type Delivery,
  deduplicates,
  type Effect,
  nextRound,
  type Refusal,
  type Rules,
  toQueue,
  toReview,
} from "./delivery";
import { lanes } from "./routing";
import type { CloseReason, MessageReason, ReviewReason } from "./vocabulary";

export interface RetryRequest {
  suppressed: boolean;
  provider?: string;
  rerender?: boolean;
  acceptDuplicateRisk?: boolean;
  /** Moves it to this stream. */
  stream?: string;
  expiresAt?: number;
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
const keyIsBurnt = ({ inDoubt, reason, keySpent }: Delivery): boolean =>
  inDoubt && (keySpent || reason === "invalid_request");

function risksDuplicate(delivery: Delivery, provider: string | undefined, rules: Rules): boolean {
  if (!delivery.inDoubt) return wasSent(delivery);
  const elsewhere = provider !== undefined && provider !== delivery.provider;
  return elsewhere || keyIsBurnt(delivery) || !deduplicates(delivery, rules);
}

function refuseRetry(delivery: Delivery, request: RetryRequest, rules: Rules): Refusal | undefined {
  const { state } = delivery;
  if (state === "sending" || state === "closed") return "wrong_state";
  const changes = request.provider || request.rerender || request.stream || request.expiresAt;
  if (state === "pending_delivery" && !changes) return "wrong_state";
  if (request.rerender && delivery.inDoubt) return "wrong_state";
  if (request.suppressed) return "suppressed";
  if (rules.now >= (request.expiresAt ?? delivery.expiresAt)) return "expired";
  if (risksDuplicate(delivery, request.provider, rules) && !request.acceptDuplicateRisk) return "duplicate_risk";
  return undefined;
}

/** The provider's own wait still holds, unless it outlasts the message and so could never be met. */
function earliestAttempt({ notBefore }: Delivery, expiresAt: number, now: number): number {
  const asked = notBefore ?? now;
  return asked < expiresAt ? Math.max(now, asked) : now;
}

/** A person's retry. On queued mail it changes only the route, the expiry or the content. */
export function afterRetry(delivery: Delivery, request: RetryRequest, rules: Rules): Effect {
  const refusal = refuseRetry(delivery, request, rules);
  if (refusal) return { refusal };

  const risky = risksDuplicate(delivery, request.provider, rules);
  const answered = delivery.evidence !== null || request.rerender || REFUSALS.includes(delivery.reason);
  const opensRound = delivery.inDoubt ? keyIsBurnt(delivery) : answered && delivery.roundStartedAt !== null;
  const staysInDoubt = delivery.inDoubt && !opensRound;
  const fixedTo = request.provider ?? (staysInDoubt ? delivery.provider : null);
  const queued = delivery.state === "pending_delivery";
  const { stream = delivery.stream, expiresAt = delivery.expiresAt } = request;
  const canary = delivery.canary && stream === delivery.stream;
  const usualLane = queued && !request.stream ? delivery.lane : lanes.usual(stream, canary);
  const elsewhere = request.provider !== undefined && request.provider !== delivery.provider;
  return {
    set: {
      stream,
      canary,
      expiresAt,
      // Today's settings may give it another sender.
      ...(request.rerender && { senderHash: null }),
      ...(!queued && {
        ...toQueue(elsewhere ? rules.now : earliestAttempt(delivery, expiresAt, rules.now)),
        ...FRESH_BUDGET,
      }),
      ...(opensRound && nextRound(delivery)),
      lane: fixedTo ? lanes.only(stream, fixedTo) : usualLane,
      inDoubt: staysInDoubt,
      mayRepeat: staysInDoubt && risky,
      possibleDuplicate: delivery.possibleDuplicate || risky,
    },
  };
}

/** `recovery: automatic`: once, and only where repeating is safe. */
export function afterRecovery(delivery: Delivery, rules: Rules): Effect {
  if (delivery.state !== "needs_review" || !BUDGET_REASONS.includes(delivery.reason) || delivery.recovered) return {};
  const { set } = afterRetry(delivery, { suppressed: false }, rules);
  return { set: { ...set, recovered: true } };
}

/** Without a reason it is a person's close, which is refused where there is nothing to close. */
export function afterClose({ state }: Delivery, reason: CloseReason | undefined): Effect {
  if (state === "pending_delivery" || state === "unconfirmed" || state === "needs_review") {
    const personal = state === "pending_delivery" ? "cancelled" : "dismissed";
    return { set: { state: "closed", reason: reason ?? personal, dueAt: null } };
  }
  if (!reason) return { refusal: "wrong_state" };
  return state === "sending" ? { set: { closeAfter: reason } } : {};
}

/** Undoes a person's close. `was` is the review queue that it was closed from, if any. */
export function afterReopen({ reason, inDoubt }: Delivery, was: ReviewReason | undefined): Effect {
  if (reason !== "cancelled" && reason !== "dismissed") return { refusal: "wrong_state" };
  // It must wait for a person. Unroutable mail goes by itself when its route returns, and so would mail not yet recovered.
  const queue = was === "unroutable" ? undefined : was;
  return { set: { ...toReview(queue ?? (inDoubt ? "outcome_unknown" : "reopened")), recovered: true } };
}

/** Whether a person's word that it was sent settles anything. */
export const awaitsWord = ({ state, inDoubt }: Delivery): boolean =>
  inDoubt && (state === "needs_review" || state === "unconfirmed" || state === "pending_delivery");
