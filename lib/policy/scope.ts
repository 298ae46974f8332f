import type { Outcome } from "./vocabulary";

/** What a failure is about, and so what else must wait for it. */
export const SCOPES = ["message", "recipient", "sender", "provider"] as const;
export type Scope = (typeof SCOPES)[number];

const USUAL_SCOPES: Record<Outcome, Scope | null> = {
  accepted: null,
  throttled: "provider",
  unavailable: "provider",
  unknown: "provider",
  auth: "provider",
  account: "provider",
  deferred: "recipient",
  invalid_recipient: "recipient",
  provider_suppressed: "recipient",
  refused: "message",
  invalid_request: "message",
};

export interface ScopedOutcome {
  outcome: Outcome;
  scope?: Scope;
}

/** The scope that an adapter gave a reply, or else the usual one for its outcome. Null for an acceptance. */
export const scopeOf = ({ outcome, scope }: ScopedOutcome): Scope | null => scope ?? USUAL_SCOPES[outcome];
