import type { Scope } from "@/lib/policy/scope";
import type { Outcome } from "@/lib/policy/vocabulary";
import { OUTCOMES } from "../words";

/** A refusal of one sender comes with the outcome of a blocked account or a bad key, which would mislead. */
export const wordsFor = (outcome: Outcome, scope: Scope | null): (typeof OUTCOMES)[Outcome] =>
  scope === "sender" ? { label: "Sender refused", told: "refused its sender", tone: "bad" } : OUTCOMES[outcome];
