/** What becomes of a mail once it is accepted. `nothing` delivers it and publishes no event at all. */
export type Fate = "delivered" | "bounced" | "soft_bounced" | "complained" | "nothing";

/** One scripted answer to a send. `sent` means that the mail goes out although the reply does not say so. */
export type Step =
  | { kind: "accept"; then?: Fate; eventDelayMs?: number }
  | { kind: "throttle"; retryAfter?: string }
  | { kind: "unavailable"; retryAfter?: string }
  | { kind: "error" | "lose_reply" | "hang"; sent?: boolean; then?: Fate; eventDelayMs?: number }
  | { kind: "auth" | "account" | "invalid_request" | "invalid_recipient" }
  | { kind: "raw"; status: number; body: string; headers?: Record<string, string> };

export const accept = (fate: Fate, eventDelayMs?: number): Step => ({ kind: "accept", then: fate, eventDelayMs });
