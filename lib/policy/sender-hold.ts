import type { Observation } from "./learn-pace";
import { nextProbeGap } from "./pacing";

/** One sender's mail waits at one provider, or fails over, until a probe is accepted. */
export interface SenderHold {
  since: number;
  probeAt: number;
  probeGapMs: number;
}

/** Folds one reply about a sender's mail into its hold. */
export function learnSender(hold: SenderHold | null, { outcome, scope, probing, at }: Observation): SenderHold | null {
  if (hold && !probing) return hold;
  if (scope === "sender") {
    const probeGapMs = nextProbeGap(hold?.probeGapMs);
    return { since: hold?.since ?? at, probeGapMs, probeAt: at + probeGapMs };
  }
  // A relay may judge the recipient first, so no other reply clears the sender.
  return hold && outcome !== "accepted" ? { ...hold, probeAt: at + nextProbeGap() } : null;
}
