import type { Delivery, Effect } from "./delivery";
import { EVIDENCE, type Evidence } from "./delivery";
import type { CloseReason, MessageReason } from "./vocabulary";
import { CLOSE_REASONS } from "./vocabulary";

/**
 * Why a reported failure may not be the last word.
 * - `bare`: it gave no cause, so the provider's suppression list was asked for one.
 * - `temporary`: the provider marked it so.
 * - `temporary_bare`: likewise, with no reply from the recipient's server. An out-of-office reply looks like this.
 */
export const CAVEATS = ["bare", "temporary", "temporary_bare"] as const;
export type Caveat = (typeof CAVEATS)[number];

/** One event, as far as it bears on its message's state. */
export interface Testimony {
  evidence: Evidence;
  caveat: Caveat | null;
  hasDiagnostic: boolean;
  at: number;
}

const rank = ({ evidence }: Testimony): number => EVIDENCE.indexOf(evidence);
const isFailure = (one: Testimony): boolean => rank(one) > EVIDENCE.indexOf("delivered");

/** Weighs all the events of one round. The result does not depend on the order in which they arrived. */
export function weigh<T extends Testimony>(all: readonly T[]): { strongest: T | undefined; overruled: T[] } {
  const deliveredAt = Math.max(...all.filter(({ evidence }) => evidence === "delivered").map(({ at }) => at));
  // A server that took the mail can still send it back, so a diagnostic that follows the delivery stands.
  const passed = ({ caveat, at }: T): boolean =>
    caveat === "temporary" ? at <= deliveredAt : caveat === "temporary_bare" && Number.isFinite(deliveredAt);
  const classed = all.filter((one) => isFailure(one) && one.caveat !== "bare");
  // Polling repeats as a mere label what a webhook told in full.
  const explained = ({ caveat, hasDiagnostic }: T): boolean =>
    caveat === "bare" && classed.some((other) => !hasDiagnostic || !passed(other));
  const overruled = all.filter((one) => passed(one) || explained(one));
  const [strongest] = all.filter((one) => !overruled.includes(one)).sort((a, b) => rank(b) - rank(a));
  return { strongest, overruled };
}

/** What is known of one round of a delivery. */
export interface Proof {
  round: number;
  evidence: Evidence;
  /** When it happened, if not now. */
  at?: number;
  /** What earlier events seemed to show, and the whole round now contradicts. */
  overrules?: readonly Evidence[];
  source?: { provider: string; providerMessageId: string | null };
}

function stateShownBy(evidence: Evidence, closedAs: MessageReason | null): Partial<Delivery> {
  if (evidence === "accepted") return { state: "accepted", reason: null, statusClass: null };
  if (evidence === "delivered" || evidence === "confirmed")
    return { state: "delivered", reason: null, statusClass: null };
  // Nobody wants closed mail sent again, so its failure needs no decision.
  if (closedAs) return { state: "closed", reason: closedAs, statusClass: "bounce" };
  const state = evidence === "invalid_recipient" ? "undeliverable" : "needs_review";
  return { state, reason: evidence, statusClass: "bounce" };
}

/** The close that evidence has overtaken, if any. Mail that went was not cancelled. */
function closeOf({ state, reason, closeAfter }: Delivery): CloseReason | null {
  if (state !== "closed") return state === "sending" ? null : closeAfter;
  return CLOSE_REASONS.find((known) => known === reason && known !== "cancelled") ?? "dismissed";
}

export function afterEvidence(delivery: Delivery, proof: Proof, now: number): Effect {
  const { round, evidence, at = now, overrules, source } = proof;
  // Guard: evidence moves only the round that it is about.
  if (round !== delivery.round) return {};
  const learned = delivery.providerMessageId === null && source?.providerMessageId ? source : undefined;
  const known = delivery.evidence === null ? -1 : EVIDENCE.indexOf(delivery.evidence);
  const corrects =
    delivery.evidence !== null && delivery.evidence !== evidence && overrules?.includes(delivery.evidence);
  if (EVIDENCE.indexOf(evidence) <= known && !corrects) return { set: learned };
  const closeAfter = closeOf(delivery);
  const shown = stateShownBy(evidence, closeAfter);
  const acceptedAt = known < 0 ? at : delivery.acceptedAt;
  // The provider's clock is not ours, and it may deliver before its reply has reached us.
  const deliveredAt = delivery.state === "delivered" ? delivery.deliveredAt : Math.max(at, acceptedAt ?? at);
  return {
    set: {
      evidence,
      acceptedAt,
      deliveredAt: shown.state === "delivered" ? deliveredAt : null,
      dueAt: null,
      notBefore: null,
      closeAfter,
      inDoubt: false,
      mayRepeat: false,
      ...learned,
      ...shown,
    },
  };
}
