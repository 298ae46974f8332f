import type { DelayReason } from "./vocabulary";

/** Durations are in milliseconds. */
export interface RetryPolicy {
  base: number;
  cap: number;
  attempts: number;
  elapsed: number;
}

export interface RetryInput {
  /** Attempts made so far, the one that just failed included. */
  attempts: number;
  /** Time spent so far in those attempts and in the delays between them. */
  elapsedMs: number;
  /** The wait that the other side asked for, if any. */
  waitMs: number | null;
  /** From 0 up to 1. */
  random: number;
}

export type BudgetReason = "attempts_exhausted" | "deadline_exceeded" | "retry_after_too_long";

export type RetryDecision =
  { retry: true; delayMs: number; delayReason: DelayReason } | { retry: false; reason: BudgetReason };

const JITTER = 0.25;

/** The wait after failed attempt number `attempt`. Jitter only adds. */
export function backoff(policy: Pick<RetryPolicy, "base" | "cap">, attempt: number, random: number): number {
  // Guard: backoff stops growing at its cap.
  const plain = Math.min(policy.cap, policy.base * 2 ** (attempt - 1));
  return plain + Math.floor(plain * JITTER * random);
}

/** Whether to try again after a failure that may pass, and when. */
export function decideRetry(policy: RetryPolicy, { attempts, elapsedMs, waitMs, random }: RetryInput): RetryDecision {
  // Guard: no attempt goes past the budget.
  if (attempts >= policy.attempts) return { retry: false, reason: "attempts_exhausted" };
  // Guard: the provider's wait comes before our own.
  const asked = waitMs !== null && waitMs > 0;
  const delayMs = asked ? waitMs : backoff(policy, attempts, random);
  if (elapsedMs + delayMs > policy.elapsed) {
    return { retry: false, reason: asked ? "retry_after_too_long" : "deadline_exceeded" };
  }
  return { retry: true, delayMs, delayReason: asked ? "retry_after" : "backoff" };
}

export interface DeferralPolicy {
  base: number;
  /** How long deferrals may go on. */
  deferFor: number;
}

const LONGEST_DEFERRAL_BACKOFF_MS = 5 * 60_000;

/** As `decideRetry`, for a recipient's server that says "later". Here `attempts` and `elapsedMs` count deferrals alone. */
export function decideDeferral({ base, deferFor }: DeferralPolicy, input: RetryInput): RetryDecision {
  const leftMs = deferFor - input.elapsedMs;
  const askedMs = input.waitMs ?? 0;
  if (leftMs <= 0 || askedMs > leftMs) return { retry: false, reason: "deadline_exceeded" };
  const doubled = backoff({ base, cap: LONGEST_DEFERRAL_BACKOFF_MS }, input.attempts, input.random);
  const ownMs = Math.min(doubled, LONGEST_DEFERRAL_BACKOFF_MS, leftMs);
  return { retry: true, delayMs: Math.max(askedMs, ownMs), delayReason: askedMs >= ownMs ? "retry_after" : "backoff" };
}
