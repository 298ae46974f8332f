import { causeOf, type HoldCause, nextProbeGap, type Pace, type ProbeCause, type Victims } from "./pacing";
import type { ScopedOutcome } from "./scope";

export interface Observation extends ScopedOutcome {
  messageId: string;
  senderHash: string;
  waitMs: number | null;
  probing: ProbeCause | null;
  startedAt: number;
  statedRate?: number;
  /** The provider deduplicates, so mail that is in doubt there can be repeated. */
  repeatable?: boolean;
  /** When the reply came. */
  at: number;
}

const DEFAULT_PAUSE_MS = 1000;
const PAUSE_PROBE_GAP_MS = 30_000;
const VICTIMS_KEPT = 10;
const HOLD_AFTER: Record<HoldCause, { replies: number; messages: number }> = {
  outage: { replies: 10, messages: 5 },
  credentials: { replies: 3, messages: 1 },
};

const FAST_CLIMB_PER_ACCEPTANCE = 3;
const SLOW_CLIMB_FOR_MS = 60_000;
const SLOW_CLIMB_SCALE_MS = 25_000;
/**
 * The least share of its rate that a cut keeps. A fast climb overshoots far. A slow one does not, and the last second's
 * acceptances understate the limit if a pause took part of that second.
 */
const LEAST_KEPT = { afterFastClimb: 0.5, afterSlowClimb: 0.7 };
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

export const acceptedLately = ({ recent }: Pick<Pace, "recent">, at: number): number =>
  lastSecond(recent, at).reduce((sum, [, count]) => sum + count, 0);

const climbsFast = (cut: NonNullable<Pace["cut"]>, at: number): boolean =>
  cut.count === 1 || at - cut.at > SLOW_CLIMB_FOR_MS;

function climb({ rate, cut }: Pace, { startedAt, at }: Observation): Partial<Pace> {
  // A request that left before the cut says nothing about the new rate.
  if (rate === null || cut === null || startedAt < cut.at) return {};
  const next = climbsFast(cut, at)
    ? rate + FAST_CLIMB_PER_ACCEPTANCE
    : cut.rate * (1 + 0.1 * ((at - cut.at) / SLOW_CLIMB_SCALE_MS) ** 3);
  return next > UNLIMITED_RATE ? { rate: null, cut: null } : { rate: next, cut: { ...cut, acceptedSince: true } };
}

function cutRate({ rate, cut, recent, acceptedAt }: Pace, at: number): Partial<Pace> {
  if (!(cut ? cut.acceptedSince : acceptedAt > 0)) return {};
  const accepted = acceptedLately({ recent }, at);
  const lowered = Math.min(rate ?? accepted, accepted) * (cut ? 0.9 : 1);
  const kept = LEAST_KEPT[cut && climbsFast(cut, at) ? "afterFastClimb" : "afterSlowClimb"];
  const next = Math.max(lowered, (rate ?? 0) * kept, 1);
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

function withVictim(earlier: Victims, { messageId, senderHash, startedAt }: Observation): Required<Victims> {
  const isFirst = earlier.messages === undefined;
  return {
    messages: [...(earlier.messages ?? []).filter((id) => id !== messageId), messageId].slice(-VICTIMS_KEPT),
    senderHash: isFirst || earlier.senderHash === senderHash ? senderHash : null,
    startedAt: earlier.startedAt ?? startedAt,
  };
}

function afterFault({ hold, streak }: Pace, cause: HoldCause, reply: Observation): Partial<Pace> {
  if (hold && !reply.probing) return {};
  const victims = withVictim(hold ?? (streak?.cause === cause ? streak : {}), reply);
  const count = (streak?.cause === cause ? streak.count : 0) + 1;
  const { replies, messages } = HOLD_AFTER[cause];
  if (!hold && (count < replies || victims.messages.length < messages)) return { streak: { cause, count, ...victims } };
  const probeGapMs = nextProbeGap(hold?.probeGapMs);
  const since = hold?.since ?? reply.at;
  const silent = Boolean(reply.probing) && reply.outcome === "unknown" && !reply.repeatable;
  return { streak: null, hold: { cause, since, probeGapMs, silent, ...victims }, probeAt: reply.at + probeGapMs };
}

/** A provider that accepts other mail is not held. If it refused just one sender, that sender is the likelier cause. */
function afterAcceptance({ hold, suspectHash }: Pace, { senderHash, startedAt }: Observation): Partial<Pace> {
  if (!hold || startedAt < (hold.startedAt ?? hold.since))
    return suspectHash === senderHash ? { suspectHash: null } : {};
  const refusedAnother = hold.cause === "credentials" && hold.senderHash !== senderHash;
  return { hold: null, suspectHash: refusedAnother ? hold.senderHash : null };
}

function withStatedRate(pace: Pace, { statedRate, startedAt, at }: Observation): Pace {
  if (!statedRate) return pace;
  // Requests that left before any limit was known may have used up their second.
  const wasUnpaced = !pace.stated && pace.nextSlotAt === 0;
  return { ...pace, stated: { rate: statedRate, at }, nextSlotAt: wasUnpaced ? startedAt + 1000 : pace.nextSlotAt };
}

/** Folds one reply into a provider's pace. */
export function learn(known: Pace, observed: Observation): Pace {
  const before = withStatedRate(known, observed);
  // To the provider's pace, a probe of one sender is a request like any other.
  const reply = observed.probing === "sender" ? { ...observed, probing: null } : observed;
  const cause = causeOf(reply);
  // No other probe leaves during a probe's lease. Its reply ends that wait.
  const pace =
    reply.probing === "throttle" && !before.hold ? { ...before, probeAt: reply.at + PAUSE_PROBE_GAP_MS } : before;
  if (cause === "outage" || cause === "credentials") return { ...pace, ...afterFault(pace, cause, reply) };

  const answering = { ...pace, streak: null, hold: reply.probing ? null : pace.hold };
  if (cause === "throttle") return { ...answering, ...afterThrottle(answering, reply) };
  if (reply.outcome !== "accepted") return answering;
  return {
    ...answering,
    ...afterAcceptance(pace, reply),
    ...climb(pace, reply),
    recent: countAcceptance(pace.recent, reply.at),
    acceptedAt: reply.at,
    pausedUntil: reply.probing ? 0 : pace.pausedUntil,
  };
}

/** Folds in whether a harmless request to a silent provider was answered. If it was, the next mail may probe at once. */
export function afterPing({ hold, ...pace }: Pace, answered: boolean, at: number): Pace {
  if (!hold?.silent) return { ...pace, hold };
  const probeGapMs = nextProbeGap(hold.probeGapMs);
  return answered
    ? { ...pace, hold: { ...hold, silent: false }, probeAt: at }
    : { ...pace, hold: { ...hold, probeGapMs }, probeAt: at + probeGapMs };
}
