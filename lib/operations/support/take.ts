import type { VerificationRow } from "@/db/schema/verifications";
import { HOUR } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/lock";
import { updateVerification } from "@/lib/ledger/write-verifications";

/** So that a case does not stay with someone whose shift has ended. */
const HOLD_MS = 4 * HOUR;

export function holderOf({ takenBy, takenAt }: VerificationRow, now: number): string | null {
  return takenAt !== null && now < takenAt + HOLD_MS ? takenBy : null;
}

/** Marks a verification as the actor's to work on, or gives it back. It informs the others, and stops no action. */
export function takeVerification(
  ctx: Context,
  id: string,
  verb: "take" | "release",
): Promise<{ takenBy: string | null }> {
  return transact(ctx, async (tx) => {
    const verification = await lockVerification(tx, id);
    const now = tx.clock.now();
    const holder = holderOf(verification, now);
    if (holder !== null && holder !== tx.actor.name)
      throw new Problem("wrong_state", `${holder} is working on this one.`);
    const hold = verb === "take" ? { takenBy: tx.actor.name, takenAt: now } : { takenBy: null, takenAt: null };
    await updateVerification(tx, id, hold);
    await apply(tx, { audit: [{ action: `verification.${verb}`, subjectId: id }] });
    return { takenBy: hold.takenBy };
  });
}
