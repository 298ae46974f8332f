import {
  awaitEvidence,
  type Delivery,
  deduplicates,
  type Effect,
  nextRound,
  type Rules,
  toClosed,
  toReview,
} from "./delivery";
import { OPEN_STATES } from "./vocabulary";

// Every road to a provider ends in the claim, which asks `stopOf`. So do a person's retry, its offer and its preview.

/** What the rest of the ledger holds against a delivery. */
export interface Bars {
  suppressed?: boolean;
  /** Its address is outside `recipients.allow`. */
  notAllowed?: boolean;
  /** Its collapse group has a newer message that was not cancelled. */
  superseded?: boolean;
}

export type Stop = "closed" | "not_allowed" | "superseded" | "suppressed" | "expired" | "early";

/** The time before which the app asked that it not be sent. */
// Guard: a schedule holds until a person lifts it.
export const scheduledFor = ({ sendAt, sendNow }: Delivery): number => (sendNow ? 0 : (sendAt ?? 0));

/** Why this mail may not leave now, if there is a reason. */
export function stopOf(delivery: Delivery, bars: Bars, now: number): Stop | null {
  if (delivery.state === "closed") return "closed";
  if (bars.notAllowed) return "not_allowed";
  // Guard: older mail never follows newer mail of its group.
  if (bars.superseded) return "superseded";
  if (bars.suppressed) return "suppressed";
  if (Math.max(now, scheduledFor(delivery)) >= delivery.expiresAt) return "expired";
  return now < scheduledFor(delivery) ? "early" : null;
}

export interface Check extends Bars {
  /** Its request has lost a member, so it cannot be repeated as it was. */
  broken?: boolean;
  /** The rest of its request is not due until then. */
  waitUntil?: number;
}

/** Takes waiting mail out of the queue, or moves it back in it, unless it may leave as it is. */
export function afterCheck(delivery: Delivery, check: Check, rules: Rules): Effect {
  const { state, secret, evidence, inDoubt, mayRepeat, dueAt } = delivery;
  // Its link is dead by now, so there is nothing for a person to decide.
  const isDead = secret && rules.now >= delivery.expiresAt && evidence === null;
  if (isDead && state !== "sending" && OPEN_STATES.includes(state)) return { set: toClosed("expired") };
  if (state !== "pending_delivery") return {};

  // A request in doubt is repeated though it is superseded. The newer mail waits for its answer.
  const stop = stopOf(delivery, { ...check, superseded: check.superseded && !inDoubt }, rules.now);
  if (stop === "not_allowed" || stop === "superseded") return { set: toClosed(stop) };
  if (stop === "suppressed") return { set: { state: "undeliverable", reason: stop, dueAt: null, statusClass: null } };
  if (stop === "expired") return { set: toReview(stop) };
  if (inDoubt && !mayRepeat && (check.broken || !deduplicates(delivery, rules)))
    return { set: awaitEvidence(delivery, rules) };
  if (check.broken) return { set: nextRound(delivery) };
  const until = Math.max(scheduledFor(delivery), check.waitUntil ?? 0);
  return until > Math.max(rules.now, dueAt ?? 0) ? { set: { dueAt: until } } : {};
}
