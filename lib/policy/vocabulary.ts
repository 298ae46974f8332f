/** The words that the ledger, the API and the screens share. Each list may grow; none is renamed. */

export const MESSAGE_STATES = [
  "pending_delivery",
  "sending",
  "unconfirmed",
  "accepted",
  "delivered",
  "undeliverable",
  "needs_review",
  "closed",
] as const;
export type MessageState = (typeof MESSAGE_STATES)[number];

/** States in which the engine or a person still has something to do. */
export const OPEN_STATES: readonly MessageState[] = ["pending_delivery", "sending", "unconfirmed", "needs_review"];

export const REVIEW_REASONS = [
  "attempts_exhausted",
  "deadline_exceeded",
  "retry_after_too_long",
  "outcome_unknown",
  "auth",
  "account",
  "invalid_request",
  "provider_suppressed",
  "refused",
  "expired",
  "unroutable",
  "content_erased",
  "reopened",
] as const;
export type ReviewReason = (typeof REVIEW_REASONS)[number];

export const CLOSE_REASONS = ["cancelled", "superseded", "dismissed", "lapsed", "verified", "not_allowed"] as const;
export type CloseReason = (typeof CLOSE_REASONS)[number];

export const MESSAGE_REASONS = [...REVIEW_REASONS, "invalid_recipient", "suppressed", ...CLOSE_REASONS] as const;
export type MessageReason = (typeof MESSAGE_REASONS)[number];

/** What one reply from a provider means, whichever provider it came from. */
export const OUTCOMES = [
  "accepted",
  "throttled",
  "unavailable",
  "unknown",
  "invalid_recipient",
  "refused",
  "auth",
  "account",
  "provider_suppressed",
  "invalid_request",
  /** The recipient's server said "later". */
  "deferred",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Ways in which mail that a provider accepted can still fail for good, weakest claim first. */
export const FAILURES = ["invalid_request", "account", "provider_suppressed", "refused", "invalid_recipient"] as const;
export type Failure = (typeof FAILURES)[number];

export const EVENT_TYPES = [
  "accepted",
  "delivered",
  "deferred",
  "failed",
  "complained",
  "unsubscribed",
  "other",
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export const STATUS_CLASSES = ["429", "4xx", "5xx", "no_reply", "bounce"] as const;
export type StatusClass = (typeof STATUS_CLASSES)[number];

export const DELAY_REASONS = ["retry_after", "backoff"] as const;
export type DelayReason = (typeof DELAY_REASONS)[number];

/** Why an attempt went to the provider that it did. */
export const ROUTE_REASONS = ["first_choice", "canary", "failover", "in_doubt", "chosen", "probe", "overflow"] as const;
export type RouteReason = (typeof ROUTE_REASONS)[number];

export const SUPPRESSION_REASONS = ["invalid_recipient", "complaint", "unsubscribe", "manual"] as const;
export type SuppressionReason = (typeof SUPPRESSION_REASONS)[number];

export const RECIPIENT_KINDS = ["to", "cc", "bcc"] as const;
export type RecipientKind = (typeof RECIPIENT_KINDS)[number];

export const VERIFICATION_STATUSES = ["pending", "verified", "rejected", "expired", "revoked"] as const;
export type VerificationStatus = (typeof VERIFICATION_STATUSES)[number];
