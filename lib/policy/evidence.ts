import { EVIDENCE, type Evidence } from "./delivery";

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
