import { z } from "zod";
import type { VerificationRow } from "@/db/schema/verifications";
import type { Context } from "@/lib/ledger/context";
import { changedSince, deedsSince } from "@/lib/ledger/messages/changed-since";
import { statusAt } from "@/lib/policy/verification";

export const versionInput = z.int().optional().describe("Act only if the verification still has this version.");

/** Refuses a request that was made on seeing another version, and says who did what since. */
export async function checkVersion(
  tx: Context,
  verification: VerificationRow,
  seen: number | undefined,
): Promise<void> {
  if (seen === undefined || seen === verification.version) return;
  // A retry of its mail is recorded on the message.
  const toItsMail = (await deedsSince(tx, verification.messageId, 0)).slice(-1);
  const standing = `The verification is ${statusAt(verification, tx.clock.now())}.`;
  throw await changedSince(tx, verification.id, seen, [...toItsMail, standing].join(" "));
}
