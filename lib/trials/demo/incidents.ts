import { type Clock, SECOND } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { accept } from "@/lib/providers/fake/scenarios";
import type { Fake, FakeRequest, Step } from "@/lib/providers/fake/server";
import type { Runtime } from "@/lib/runtime/runtime";

export const INCIDENTS = [
  "throttling",
  "outage",
  "revoked_key",
  "lost_replies",
  "bounces",
  "refusing_domain",
  "held_sender",
  "peak",
] as const;
export type Incident = (typeof INCIDENTS)[number];

export interface Incidents {
  current(): Incident | null;
  /** Null ends it. */
  stage(incident: Incident | null): void;
}

/** The domain that the wave of bounces hits. */
export const BOUNCING_DOMAIN = "example.org";
const REFUSING_DOMAIN = "example.net";
/** The surveys' own sender, which the provider stops trusting. */
export const SURVEY_SENDER = "surveys@news.example.com";

/** The requests a second that the sandbox allows during the peak. */
const PEAK_RATE = 5;

/** An incident changes only how the sandbox answers. All that follows is the engine's own doing. */
export function stageIncidents(sandbox: Fake, clock: Clock, random: () => number): Incidents {
  let current: Incident | null = null;
  let nextSlotAt = 0;

  const answers: Record<Incident, (request: FakeRequest) => Step | undefined> = {
    throttling: () => {
      if (clock.now() < nextSlotAt) return { kind: "throttle", retryAfter: "3" };
      nextSlotAt = clock.now() + 2 * SECOND;
      return undefined;
    },
    peak: () => {
      if (clock.now() < nextSlotAt) return { kind: "throttle", retryAfter: "1" };
      nextSlotAt = Math.max(nextSlotAt, clock.now() - SECOND) + SECOND / PEAK_RATE;
      return undefined;
    },
    outage: () => ({ kind: "unavailable" }),
    revoked_key: () => ({ kind: "auth" }),
    lost_replies: () => (random() < 0.5 ? { kind: "lose_reply", sent: true } : undefined),
    bounces: ({ to }) => (to.endsWith(`@${BOUNCING_DOMAIN}`) ? { kind: "invalid_recipient" } : undefined),
    refusing_domain: ({ to }) => (to.endsWith(`@${REFUSING_DOMAIN}`) ? accept("soft_bounced") : undefined),
    held_sender: ({ from }) => (from.includes(SURVEY_SENDER) ? { kind: "unverified_sender" } : undefined),
  };
  sandbox.respond((request) => (current ? answers[current](request) : undefined));

  return {
    current: () => current,
    stage: (incident) => {
      current = incident;
    },
  };
}

export type DemoRuntime = Runtime & { incidents: Incidents };

export function incidentsOf({ incidents }: Runtime & Partial<DemoRuntime>): Incidents {
  if (!incidents) throw new Problem("not_found", "Incidents can be staged only under `sendledger demo`.");
  return incidents;
}
