import { Problem } from "@/lib/base/errors";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/lock";
import type { VerificationView } from "@/lib/ledger/views";
import { section } from "@/lib/settings/fields";
import { getVerification } from "./get";
import { moveVerification } from "./move";

export const rejectInput = section({ reason: textInput(500).trim().min(1) });

/** Rejects a verification for good, which revokes its links. */
export function rejectVerification(ctx: Context, id: string, reason: string): Promise<VerificationView> {
  return transact(ctx, async (tx) => {
    const verification = await lockVerification(tx, id);
    if (!verification.final) {
      const audit = [{ action: "verification.reject", subjectId: verification.id, note: reason }];
      await moveVerification(
        tx,
        verification,
        { kind: "reject", reason: redact(reason) },
        () => ({ kind: "close", reason: "cancelled" }),
        audit,
      );
    } else if (verification.status !== "rejected") {
      throw new Problem("wrong_state", `This verification has ended as ${verification.status}.`);
    }
    return getVerification(tx, id);
  });
}
