import { causeOf, type HoldCause, type Pace, type ProbeCause } from "./pacing";
import type { Outcome } from "./vocabulary";

export interface Observation {
  messageId: string;
  outcome: Outcome;
  waitMs: number | null;
  probing: ProbeCause | null;
  startedAt: number;
  /** When the reply came. */
  at: number;
}

const DEFAULT_PAUSE_MS = 1000;
const PAUSE_PROBE_GAP_MS = 30_000;
const FIRST_PROBE_GAP_MS = 2000;
const LONGEST_PROBE_GAP_MS = 30_000;
const HOLD_AFTER: Record<HoldCause, { replies: number; messages: number }> = {
  outage: { replies: 10, messages: 5 },
  credentials: { replies: 3, messages: 1 },
};

const FAST_CLIMB_PER_ACCEPTANCE = 3;
const SLOW_CLIMB_FOR_MS = 60_000;
const SLOW_CLIMB_SCALE_MS = 25_000;
/** A learned rate this high limits nothing, and is forgotten. */
const UNLIMITED_RATE = 20_000;

const lastSecond = (recent: Pace["recent"], at: number): Pace["recent"] =>
  recent.filter(([tenth]) => tenth > Math.floor(at / 100) - 10);

function countAcceptance(recent: Pace["recent"], at: number): Pace["recent"] {
  const tenth = Math.floor(at / 100);
  const [lastTenth, count = 0] = recent.at(-1) ?? [];
  if (lastTenth !== undefined && lastTenth >= tenth) return [...recent.slice(0, -1), [lastTenth, count + 1]];
  return [...lastSecond(recent, at), [tenth, 1]];
}

function climb({ rate, cut }: Pace, { startedAt, at }: Observation): Partial<Pace> {
  // A request that left before the cut says nothing about the new rate.
  if (rate === null || cut === null || startedAt < cut.at) return {};
  const sinceCut = at - cut.at;
  const fast = cut.count === 1 || sinceCut > SLOW_CLIMB_FOR_MS;
  const next = fast ? rate + FAST_CLIMB_PER_ACCEPTANCE : cut.rate * (1 + 0.1 * (sinceCut / SLOW_CLIMB_SCALE_MS) ** 3);
  return next > UNLIMITED_RATE ? { rate: null, cut: null } : { rate: next, cut: { ...cut, acceptedSince: true } };
}

function cutRate({ rate, cut, recent, acceptedAt }: Pace, at: number): Partial<Pace> {
  if (!(cut ? cut.acceptedSince : acceptedAt > 0)) return {};
  const accepted = lastSecond(recent, at).reduce((sum, [, count]) => sum + count, 0);
  const lowered = Math.min(rate ?? accepted, accepted) * (cut ? 0.9 : 1);
  const next = Math.max(lowered, (rate ?? 0) / 2, 1);
  return { rate: next, cut: { count: (cut?.count ?? 0) + 1, at, rate: next, acceptedSince: false } };
}

function afterThrottle(pace: Pace, { waitMs, probing, at }: Observation): Partial<Pace> {
  const opensPause = at >= pace.pausedUntil;
  return {
    ...(opensPause && cutRate(pace, at)),
    ...((opensPause || probing) && !pace.hold && { probeAt: at + PAUSE_PROBE_GAP_MS }),
    pausedUntil: Math.max(pace.pausedUntil, at + (waitMs ?? DEFAULT_PAUSE_MS)),
  };
}

function afterFault({ hold, streak }: Pace, cause: HoldCause, { messageId, probing, at }: Observation): Partial<Pace> {
  if (hold) {
    if (!probing) return {};
    const probeGapMs = Math.min(hold.probeGapMs * 2, LONGEST_PROBE_GAP_MS);
    return { hold: { ...hold, cause, probeGapMs }, probeAt: at + probeGapMs };
  }
  const earlier = streak?.cause === cause ? streak : { count: 0, messages: [] };
  const limit = HOLD_AFTER[cause];
  const messages = [...new Set([...earlier.messages, messageId])].slice(0, limit.messages);
  const count = earlier.count + 1;
  if (count < limit.replies || messages.length < limit.messages) return { streak: { cause, count, messages } };
  return { streak: null, hold: { cause, since: at, probeGapMs: FIRST_PROBE_GAP_MS }, probeAt: at + FIRST_PROBE_GAP_MS };
}

/** Folds one reply into a provider's pace. */
export function learn(before: Pace, reply: Observation): Pace {
  const cause = causeOf(reply.outcome);
  // No other probe leaves during a probe's lease. Its reply ends that wait.
  const pace =
    reply.probing === "throttle" && !before.hold ? { ...before, probeAt: reply.at + PAUSE_PROBE_GAP_MS } : before;
  if (cause === "outage" || cause === "credentials") return { ...pace, ...afterFault(pace, cause, reply) };

  const answering = { ...pace, streak: null, hold: reply.probing ? null : pace.hold };
  if (cause === "throttle") return { ...answering, ...afterThrottle(answering, reply) };
  if (reply.outcome !== "accepted") return answering;
  return {
    ...answering,
    ...climb(pace, reply),
    recent: countAcceptance(pace.recent, reply.at),
    acceptedAt: reply.at,
    pausedUntil: reply.probing ? 0 : pace.pausedUntil,
  };
}
