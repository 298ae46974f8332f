import { type ScopedOutcome, scopeOf } from "./scope";

export type HoldCause = "outage" | "credentials";
export type ProbeCause = HoldCause | "throttle" | "sender";

/** Who met a run of failures. */
export interface Victims {
  /** The latest of their messages. A probe is the message least like these. */
  messages?: string[];
  /** The sender of them all, if they had only one. */
  senderHash?: string | null;
  /** When the first of their requests left. */
  startedAt?: number;
}

/** One provider's pacing, shared by every process. Times are milliseconds since 1970, and 0 means long ago. */
export interface Pace {
  /** The learned rate, in requests a second. Null until the provider has pushed back. */
  rate: number | null;
  nextSlotAt: number;
  /** The end of the wait that a 429 asked for. */
  pausedUntil: number;
  /** When one message may next test a pause or a hold. */
  probeAt: number;
  hold: ({ cause: HoldCause; since: number; probeGapMs: number } & Victims) | null;
  /** Failures of one cause in a row. */
  streak: ({ cause: HoldCause; count: number } & Victims) | null;
  /** A sender that was refused as if the account were at fault, while another's mail was accepted. */
  suspectHash?: string | null;
  cut: { count: number; at: number; rate: number; acceptedSince: boolean } | null;
  /** The last second's acceptances, as [tenth of a second, count]. */
  recent: [number, number][];
  acceptedAt: number;
}

export const FRESH_PACE: Pace = {
  rate: null,
  nextSlotAt: 0,
  pausedUntil: 0,
  probeAt: 0,
  hold: null,
  streak: null,
  cut: null,
  recent: [],
  acceptedAt: 0,
};

const SHARE_OF_CONFIGURED_RATE = 0.98;
/** Slots missed this recently may still be used, so that late timers do not lower the rate. */
const CATCH_UP_MS = 25;

const FIRST_PROBE_GAP_MS = 2000;
const LONGEST_PROBE_GAP_MS = 30_000;

/** The wait before a hold's first probe, or after one that failed. */
export const nextProbeGap = (lastGapMs?: number): number =>
  lastGapMs ? Math.min(lastGapMs * 2, LONGEST_PROBE_GAP_MS) : FIRST_PROBE_GAP_MS;

/** What a reply says is wrong with its provider, if anything. */
export function causeOf(reply: ScopedOutcome): HoldCause | "throttle" | null {
  if (scopeOf(reply) !== "provider") return null;
  const { outcome } = reply;
  if (outcome === "unavailable" || outcome === "unknown") return "outage";
  if (outcome === "auth" || outcome === "account") return "credentials";
  return outcome === "throttled" ? "throttle" : null;
}

/** Requests a second that may go out now; null if nothing limits them. */
export function currentRate(pace: Pace, configured: number | undefined): number | null {
  if (configured === undefined) return pace.rate;
  return Math.min(configured * SHARE_OF_CONFIGURED_RATE, pace.rate ?? Number.POSITIVE_INFINITY);
}

export interface Allowance {
  count: number;
  probing: ProbeCause | null;
  /** When there may be more, if `count` is 0. */
  nextAt: number;
}

export function allowance(pace: Pace, configured: number | undefined, now: number): Allowance {
  const probing = pace.hold?.cause ?? (now < pace.pausedUntil ? "throttle" : null);
  if (probing) {
    const nextAt = pace.hold ? pace.probeAt : Math.min(pace.probeAt, pace.pausedUntil);
    return { count: now >= pace.probeAt ? 1 : 0, probing, nextAt };
  }
  const rate = currentRate(pace, configured);
  if (rate === null) return { count: Number.POSITIVE_INFINITY, probing, nextAt: now };
  const first = Math.max(pace.nextSlotAt, now - CATCH_UP_MS);
  return { count: now < first ? 0 : Math.floor(((now - first) * rate) / 1000) + 1, probing, nextAt: first };
}

/** Books `count` evenly spaced slots. */
export function spend(pace: Pace, configured: number | undefined, count: number, now: number): Pace {
  const rate = currentRate(pace, configured);
  if (rate === null) return pace;
  return { ...pace, nextSlotAt: Math.max(pace.nextSlotAt, now - CATCH_UP_MS) + (count * 1000) / rate };
}
