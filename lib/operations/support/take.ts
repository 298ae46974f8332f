import type { VerificationRow } from "@/db/schema/verifications";
import { HOUR } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/deliveries/lock";
import { updateVerification } from "@/lib/ledger/write-verifications";

/** So that a case does not stay with someone whose shift has ended. */
const HOLD_MS = 4 * HOUR;

export function holderOf(
  { actor, clock }: Context,
  { takenBy, takenById, takenAt }: VerificationRow,
): { name: string; isYou: boolean } | null {
  if (takenBy === null || takenAt === null || clock.now() >= takenAt + HOLD_MS) return null;
  // 0.1.0 recorded only the name, which two people may share.
  return { name: takenBy, isYou: takenBy === actor.name && (takenById ?? actor.id) === actor.id };
}

/** Marks a verification as the actor's to work on, or gives it back. It informs the others, and stops no action. */
export function takeVerification(
  ctx: Context,
  id: string,
  verb: "take" | "release",
): Promise<{ takenBy: string | null }> {
  return transact(ctx, async (tx) => {
    const { actor, clock } = tx;
    const holder = holderOf(tx, await lockVerification(tx, id));
    if (holder && !holder.isYou) throw new Problem("wrong_state", `${holder.name} is working on this one.`);
    const hold =
      verb === "take"
        ? { takenBy: actor.name, takenById: actor.id, takenAt: clock.now() }
        : { takenBy: null, takenById: null, takenAt: null };
    await updateVerification(tx, id, hold);
    await apply(tx, { audit: [{ action: `verification.${verb}`, subjectId: id }] });
    return { takenBy: hold.takenBy };
  });
}
