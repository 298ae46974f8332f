import { eq } from "drizzle-orm";
import { lockName } from "@/db/database";
import { verificationKeys } from "@/db/schema/verifications";
import { differingFields, digestsOf, keyConflict } from "@/lib/intake/messages/digests";
import { checkKey } from "@/lib/intake/messages/input";
import { type Context, transact } from "@/lib/ledger/context";
import type { VerificationView } from "@/lib/ledger/views";
import { countRepeats } from "@/lib/ledger/write-messages";
import { insertVerificationKey } from "@/lib/ledger/write-verifications";
import { getVerification } from "./get";

export interface Answered {
  verification: VerificationView;
  replayed: boolean;
}

/**
 * Runs a request that may issue a link, at most once for its key. `work` gives the verification's id.
 * One lock covers the key, the account and both caps: the overall cap is one counter whatever else is done.
 */
export async function onceForKey(
  ctx: Context,
  key: string | null,
  request: unknown,
  work: (tx: Context) => Promise<string>,
): Promise<Answered> {
  const keyHash = key === null ? null : ctx.vault.hash("key", checkKey(key, "Idempotency-Key"));
  const digests = digestsOf(request);
  const { differing, ...answered } = await transact(ctx, async (tx) => {
    await lockName(tx.db, "links");
    const [first] = keyHash
      ? await tx.db.select().from(verificationKeys).where(eq(verificationKeys.keyHash, keyHash))
      : [];
    const verification = await getVerification(tx, first?.verificationId ?? (await work(tx)));
    const fields = first ? differingFields(tx.vault.open(first.digests), digests) : [];
    if (first) await countRepeats(tx, [{ messageId: verification.delivery.messageId, fields }]);
    else if (keyHash)
      await insertVerificationKey(tx, { keyHash, verificationId: verification.id, digests: tx.vault.seal(digests) });
    return { verification, replayed: first !== undefined, differing: fields };
  });
  if (differing.length > 0) throw keyConflict(differing);
  ctx.wake();
  return answered;
}
