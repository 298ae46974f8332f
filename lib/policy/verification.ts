import type { Delivery } from "./delivery";
import { MESSAGE_REASONS, type MessageReason, type VerificationStatus } from "./vocabulary";

/** The part of a verification that changes. */
export interface VerificationState {
  version: number;
  status: VerificationStatus;
  reason: string | null;
  /** Nothing changes it any more: it is verified, revoked, rejected by a person, or followed by a newer one. */
  final: boolean;
  /** Its newest message. */
  messageId: string;
  /** When the last of its links expires. */
  expiresAt: number;
  verifiedAt: number | null;
}

export type VerificationFact =
  | { kind: "delivery"; delivery: Pick<Delivery, "id" | "state" | "reason"> }
  | { kind: "new_link"; messageId: string; expiresAt: number }
  | { kind: "confirm" }
  | { kind: "reject"; reason: string }
  /** The account has started another verification. */
  | { kind: "replace" }
  | { kind: "time" };

/** Review reasons that lie with the address or the mail. Trouble on our side leaves a verification pending. */
const REJECTING: readonly (MessageReason | null)[] = ["refused", "provider_suppressed", "invalid_request"];

/** The status at this moment, whether or not the pass that stores expiry has come by. */
export function statusAt(
  { status, expiresAt }: Pick<VerificationState, "status" | "expiresAt">,
  now: number,
): VerificationStatus {
  return status === "pending" && now >= expiresAt ? "expired" : status;
}

function decide(before: VerificationState, fact: VerificationFact, now: number): Partial<VerificationState> {
  switch (fact.kind) {
    case "delivery": {
      const { id, state, reason } = fact.delivery;
      if (id !== before.messageId) return {};
      const rejects = state === "undeliverable" || (state === "needs_review" && REJECTING.includes(reason));
      if (rejects) return { status: "rejected", reason };
      return { status: statusAt({ ...before, status: "pending" }, now), reason: null };
    }
    case "new_link":
      return {
        status: "pending",
        reason: null,
        messageId: fact.messageId,
        expiresAt: Math.max(before.expiresAt, fact.expiresAt),
      };
    case "confirm":
      return { status: "verified", reason: null, verifiedAt: now, final: true };
    case "reject":
      return { status: "rejected", reason: fact.reason, final: true };
    case "replace": {
      const status = statusAt(before, now);
      return { status: status === "pending" ? "revoked" : status, final: true };
    }
    case "time":
      return { status: statusAt(before, now) };
  }
}

/** The one place that decides what a fact does to a verification. Gives back `before` itself if nothing changes. */
export function transitionVerification<V extends VerificationState>(before: V, fact: VerificationFact, now: number): V {
  if (before.final) return before;
  const set = decide(before, fact, now);
  const differs = Object.entries(set).some(([key, value]) => before[key as keyof VerificationState] !== value);
  return differs ? { ...before, ...set, version: before.version + 1 } : before;
}

/** A failure of its mail rejects it too, with that reason, and stays so when a newer verification ends it. */
export const wasRejectedByHand = ({ status, reason, final }: VerificationState): boolean =>
  final && status === "rejected" && !MESSAGE_REASONS.some((known) => known === reason);
