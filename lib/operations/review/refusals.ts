import type { DeliveryRow } from "@/db/schema/messages";
import { Problem } from "@/lib/base/errors";
import type { Refusal } from "@/lib/policy/delivery";

/** Why a person's action was refused, and the way on. */
export function explainRefusal(refusal: Refusal, { state, inDoubt }: DeliveryRow, rerender = false): Problem {
  const inState = `The message is ${state.replace("_", " ")}`;
  const messages: Record<Refusal, string> = {
    suppressed: "The recipient is suppressed. Lift the suppression first.",
    expired: "The message has expired. Have the app send a new one.",
    duplicate_risk: `${inDoubt ? "The provider may already have sent this message" : inState}, so a retry may deliver a second copy. Set acceptDuplicateRisk to send it anyway.`,
    wrong_state:
      rerender && inDoubt
        ? "The provider may already have this message, so its content cannot change."
        : `${inState}, so this cannot be done.`,
  };
  return new Problem(refusal, messages[refusal]);
}

export const changedMeanwhile = (): Problem =>
  new Problem("wrong_state", "The message has changed since you saw it. Look again before you act.");
