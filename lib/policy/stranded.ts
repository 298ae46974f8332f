import type { ReviewReason } from "./vocabulary";

/** The review queues that a provider's trouble fills. A plain retry mends them once it is well. */
export const OUTAGE_REASONS: ReviewReason[] = [
  "attempts_exhausted",
  "deadline_exceeded",
  "retry_after_too_long",
  "auth",
  "account",
];
