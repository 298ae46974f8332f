import type { z } from "zod";
import type { VerificationRow } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/deliveries/lock";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { section } from "@/lib/settings/fields";
import { getVerification } from "./get";
import { moveVerification } from "./move";
import { checkVersion, versionInput } from "./version";

export const rejectInput = section({ reason: textInput(500).trim().min(1), version: versionInput });

/** Rejecting again succeeds, and changes nothing. */
export function checkRejectable({ final, status }: VerificationRow): void {
  if (final && status !== "rejected") throw new Problem("wrong_state", `This verification has ended as ${status}.`);
}

/** Rejects a verification for good, which revokes its links. */
export function rejectVerification(
  ctx: Context,
  id: string,
  { reason, version }: z.output<typeof rejectInput>,
): Promise<VerificationView> {
  return transact(ctx, async (tx) => {
    const verification = await lockVerification(tx, id);
    await checkVersion(tx, verification, version);
    checkRejectable(verification);
    if (!verification.final) {
      const detail = { version: verification.version };
      await moveVerification(
        tx,
        verification,
        { kind: "reject", reason: redact(reason) },
        () => ({ kind: "close", reason: "cancelled" }),
        [{ action: "verification.reject", subjectId: verification.id, note: reason, detail }],
      );
    }
    return getVerification(tx, id);
  });
}
