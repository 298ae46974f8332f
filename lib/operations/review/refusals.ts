import type { DeliveryRow } from "@/db/schema/messages";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import type { Refusal } from "@/lib/policy/delivery";
import type { MessageState } from "@/lib/policy/vocabulary";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Action } from "./action";

const STANDING: Record<MessageState, string> = {
  pending_delivery: "is waiting to be sent",
  sending: "is being sent",
  unconfirmed: "is waiting for word of whether it was sent",
  accepted: "has been sent",
  delivered: "has been delivered",
  undeliverable: "is undeliverable",
  needs_review: "is in review",
  closed: "is closed",
};

export const standingOf = ({ state }: DeliveryRow): string => `The message ${STANDING[state]}`;

/** Its link has an expiry of its own, and its stream has the caps. */
export const carriesLink = ({ stream, verificationId, secret }: DeliveryRow): boolean =>
  secret || verificationId !== null || stream === VERIFICATION_STREAM;

/** A refusal that one more field would lift. A page has a control for it, so only a program is told its name. */
export function needs({ actor }: Context, field: string, code: Problem["code"], why: string): Problem {
  return new Problem(code, actor.kind === "user" ? why : `${why} Set ${field} to go ahead.`, { field });
}

function whyNot(row: DeliveryRow, action: Action["action"]): string {
  const { state, inDoubt } = row;
  if (action === "reopen")
    return state === "closed"
      ? "No person closed this message: it is no longer needed."
      : `${standingOf(row)}, so there is nothing to reopen.`;
  if (action === "close") return `${standingOf(row)}, so there is nothing to close.`;
  if (state === "closed") return "The message is closed.";
  if (state === "sending") return `${standingOf(row)}. Wait for the provider's reply.`;
  if (action === "mark_sent") return `${standingOf(row)}, and its outcome is not in doubt.`;
  if (action === "rerender" && inDoubt)
    return "The provider may already have this message, so its content cannot change.";
  return `${standingOf(row)}, and will go by itself.`;
}

/** Why a person's action was refused, and the way on. */
export function explainRefusal(ctx: Context, refusal: Refusal, row: DeliveryRow, action: Action["action"]): Problem {
  switch (refusal) {
    case "wrong_state":
      return new Problem(refusal, whyNot(row, action));
    case "suppressed":
      return new Problem(refusal, "The recipient is suppressed. Lift the suppression first.");
    case "superseded":
      return new Problem(refusal, "A newer message with the same collapse key has replaced it.");
    case "not_allowed":
      return new Problem("wrong_state", "This installation may not mail that address: it is outside recipients.allow.");
    case "expired":
      return carriesLink(row)
        ? new Problem(
            refusal,
            `The link has expired. ${row.secret ? "Only the app can send a new one." : "Send a new one."}`,
          )
        : needs(ctx, "expiresAt", refusal, "The message has expired. It can be sent with a new expiry.");
    case "duplicate_risk": {
      const known = row.inDoubt ? "The provider may already have sent this message" : standingOf(row);
      return needs(ctx, "acceptDuplicateRisk", refusal, `${known}, so a retry may deliver a second copy.`);
    }
  }
}
