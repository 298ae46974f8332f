import { SECOND } from "@/lib/base/clock";

/** What becomes of a mail once it is accepted. `nothing` delivers it and publishes no event at all. */
export type Fate = "delivered" | "bounced" | "soft_bounced" | "complained" | "nothing";

/** One scripted answer to a send. `sent` means that the mail goes out although the reply does not say so. */
export type Step =
  | { kind: "accept"; then?: Fate; eventDelayMs?: number }
  | { kind: "throttle"; retryAfter?: string }
  | { kind: "unavailable"; retryAfter?: string }
  | { kind: "error" | "lose_reply" | "hang"; sent?: boolean; then?: Fate; eventDelayMs?: number }
  | { kind: "auth" | "account" | "unverified_sender" | "invalid_request" | "invalid_recipient" }
  /** Greylisting. Only a relay says this in its reply: an HTTP provider takes the mail, and waits by itself. */
  | { kind: "defer"; waitSeconds?: number }
  | { kind: "raw"; status: number; body: string; headers?: Record<string, string> };

export const accept = (fate: Fate, eventDelayMs?: number): Step => ({ kind: "accept", then: fate, eventDelayMs });

export interface Scenario {
  /** The part of the address before any plus-tag and the `@`. */
  name: string;
  description: string;
  /** The answers to one message's first requests. After them it is accepted and delivered. */
  steps: readonly Step[];
}

const repeat = (times: number, step: Step): Step[] => Array.from({ length: times }, () => step);

export const SCENARIOS: readonly Scenario[] = [
  {
    name: "throttled",
    description: "Asked twice to slow down, then delivered.",
    steps: repeat(2, { kind: "throttle", retryAfter: "2" }),
  },
  {
    name: "flaky",
    description: "The provider is unavailable twice, then it is delivered.",
    steps: repeat(2, { kind: "unavailable" }),
  },
  {
    name: "outage",
    description: "Fails six times, which spends a default budget. Retry it from review and it is delivered.",
    steps: repeat(6, { kind: "unavailable" }),
  },
  {
    name: "timeout",
    description: "Sent, but the reply never comes. The retry has the same key, so there is one mail.",
    steps: [{ kind: "hang", sent: true }],
  },
  {
    name: "lost",
    description: "Sent, but the connection drops before the reply. Again there is one mail.",
    steps: [{ kind: "lose_reply", sent: true }],
  },
  {
    name: "invalid",
    description: "Accepted, then bounces and is suppressed. Lift the suppression and retry, and it is delivered.",
    steps: [{ kind: "invalid_recipient" }],
  },
  {
    name: "full",
    description: "Accepted, then bounces off a full mailbox. It goes to review and nobody is suppressed.",
    steps: [accept("soft_bounced")],
  },
  { name: "complaint", description: "Delivered, then reported as spam.", steps: [accept("complained")] },
  {
    name: "slow",
    description: "Delivered, but the event takes a minute to show.",
    steps: [accept("delivered", 60 * SECOND)],
  },
  { name: "silent", description: "Accepted, and no event ever comes.", steps: [accept("nothing")] },
  {
    name: "malformed",
    description: "Refused as a bad request. It goes to review.",
    steps: [{ kind: "invalid_request" }],
  },
];

const byName = new Map(SCENARIOS.map((scenario) => [scenario.name, scenario]));

export const scenarioFor = (address: string): Scenario | undefined => byName.get(address.split(/[+@]/, 1)[0] ?? "");
