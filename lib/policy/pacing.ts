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
  /** The rate that the provider has stated, and when. Null if it was asked and stated none. */
  stated?: { rate: number | null; at: number };
  nextSlotAt: number;
  /** Under a known limit, when each of the last second's requests was ready to leave. */
  leftAt?: number[];
  /** When a read last took a slot. */
  readAt?: number;
  /** When this was written, by the writer's clock. */
  savedAt?: number;
  /** The end of the wait that a 429 asked for. */
  pausedUntil: number;
  /** When one message may next test a pause or a hold. */
  probeAt: number;
  /** While `silent`, its last probe ended in doubt, and no more mail is spent until a harmless request is answered. */
  hold: ({ cause: HoldCause; since: number; probeGapMs: number; silent?: boolean } & Victims) | null;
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

const SHARE_OF_KNOWN_LIMIT = 0.98;
const SHARE_KEPT_FOR_READS = 0.1;

/** Up to this many a second, requests are also counted, over a second and a little more for the network's jitter. */
const LOW_LIMIT = 50;
const LIMITED_SPAN_MS = 1015;

/** How far the clocks of two processes may differ. */
export const CLOCK_SLACK_MS = 30_000;
/** Slots missed this recently may still be used, so that late timers do not lower the rate. */
const CATCH_UP_MS = 25;

const FIRST_PROBE_GAP_MS = 2000;
const LONGEST_PROBE_GAP_MS = 30_000;

/** The wait before a hold's first probe, or after one that failed. */
export const nextProbeGap = (lastGapMs?: number): number =>
  lastGapMs ? Math.min(lastGapMs * 2, LONGEST_PROBE_GAP_MS) : FIRST_PROBE_GAP_MS;

/** What a reply says is wrong with its provider, if anything. */
export function causeOf(reply: ScopedOutcome): HoldCause | "throttle" | null {
  // Guard: a failure stops only what it is about.
  if (scopeOf(reply) !== "provider") return null;
  const { outcome } = reply;
  if (outcome === "unavailable" || outcome === "unknown") return "outage";
  if (outcome === "auth" || outcome === "account") return "credentials";
  return outcome === "throttled" ? "throttle" : null;
}

/** What limits a provider before anything is learned: the settings, or else its own word. */
export interface Limit {
  perSecond: number;
  counts: "requests" | "addresses";
}

export function limitOf(
  { stated }: Pace,
  configured: number | undefined,
  statedCounts: Limit["counts"] | undefined,
): Limit | null {
  if (configured !== undefined) return { perSecond: configured, counts: "requests" };
  return stated?.rate && statedCounts ? { perSecond: stated.rate, counts: statedCounts } : null;
}

/** Requests a second that may go out now; null if nothing limits them. */
export function currentRate(pace: Pace, limit: Limit | null): number | null {
  if (!limit) return pace.rate;
  return Math.min(limit.perSecond * SHARE_OF_KNOWN_LIMIT, pace.rate ?? Number.POSITIVE_INFINITY);
}

/** Even spacing is not enough at a low limit: one request that was slow to prepare would share a second with too many. */
function roomInLastSecond({ leftAt = [] }: Pace, limit: Limit | null, now: number): { count: number; nextAt: number } {
  if (!limit || limit.perSecond > LOW_LIMIT) return { count: Number.POSITIVE_INFINITY, nextAt: 0 };
  const most = Math.ceil(limit.perSecond);
  return {
    count: Math.max(0, most - leftAt.filter((at) => at > now - LIMITED_SPAN_MS).length),
    nextAt: (leftAt.at(-most) ?? 0) + LIMITED_SPAN_MS,
  };
}

/** When the rate next allows a request. */
export const nextSlot = (pace: Pace, limit: Limit | null): number =>
  Math.max(pace.nextSlotAt, roomInLastSecond(pace, limit, 0).nextAt);

export interface Allowance {
  count: number;
  probing: ProbeCause | null;
  /** When there may be more, if `count` is 0. */
  nextAt: number;
}

export function allowance(pace: Pace, limit: Limit | null, now: number): Allowance {
  const probing = pace.hold?.cause ?? (now < pace.pausedUntil ? "throttle" : null);
  if (probing) {
    const nextAt = pace.hold ? pace.probeAt : Math.min(pace.probeAt, pace.pausedUntil);
    return { count: now >= pace.probeAt ? 1 : 0, probing, nextAt };
  }
  const rate = currentRate(pace, limit);
  if (rate === null) return { count: Number.POSITIVE_INFINITY, probing, nextAt: now };
  const first = Math.max(pace.nextSlotAt, now - CATCH_UP_MS);
  const spaced = now < first ? 0 : Math.floor(((now - first) * rate) / 1000) + 1;
  return { count: Math.min(spaced, roomInLastSecond(pace, limit, now).count), probing, nextAt: nextSlot(pace, limit) };
}

/** Books `count` evenly spaced slots, for requests that were allowed at `now` and are ready to leave at `readyAt`. */
export function spend(pace: Pace, limit: Limit | null, count: number, now: number, readyAt = now): Pace {
  const rate = currentRate(pace, limit);
  if (rate === null) return pace;
  const isLow = limit !== null && limit.perSecond <= LOW_LIMIT;
  const leftAt = [
    ...(pace.leftAt ?? []).filter((at) => at > now - LIMITED_SPAN_MS),
    ...Array(isLow ? count : 0).fill(readyAt),
  ];
  return { ...pace, leftAt, nextSlotAt: Math.max(pace.nextSlotAt, now - CATCH_UP_MS) + (count * 1000) / rate };
}

/** When a read may take a slot of the limit that it shares with sends: once they leave one unused, or its tenth is due. */
export function nextReadAt(pace: Pace, limit: Limit | null): number {
  const rate = currentRate(pace, limit);
  if (rate === null) return 0;
  const unusedAt = nextSlot(pace, limit) + Math.max(CATCH_UP_MS, 500 / rate);
  return Math.min(unusedAt, (pace.readAt ?? 0) + 1000 / (rate * SHARE_KEPT_FOR_READS));
}

/** A process whose clock was fast wrote times that would hold mail for too long. This makes them the waits that they were. */
export function asOf(pace: Pace, now: number): Pace {
  const ahead = (pace.savedAt ?? now) - now;
  if (ahead <= CLOCK_SLACK_MS) return pace;
  const back = (time: number): number => Math.max(0, time - ahead);
  const { nextSlotAt, pausedUntil, probeAt, acceptedAt, hold, cut } = pace;
  return {
    ...pace,
    nextSlotAt: back(nextSlotAt),
    pausedUntil: back(pausedUntil),
    probeAt: back(probeAt),
    acceptedAt: back(acceptedAt),
    leftAt: [],
    recent: [],
    readAt: 0,
    streak: null,
    hold: hold && { ...hold, since: Math.min(now, hold.since), startedAt: Math.min(now, hold.startedAt ?? now) },
    cut: cut && { ...cut, at: Math.min(now, cut.at) },
  };
}
