import { eq } from "drizzle-orm";
import type { Digests } from "@/db/schema/messages";
import { verificationKeys } from "@/db/schema/verifications";
import { differingFields, digestsOf, keyConflict } from "@/lib/intake/messages/digests";
import { checkKey } from "@/lib/intake/messages/input";
import { ownHash } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { countRepeats } from "@/lib/ledger/messages/write-messages";
import { insertVerificationKeys } from "@/lib/ledger/write-verifications";
import { getVerification } from "./get";
import { withLinksLock } from "./links-lock";

export interface Answered {
  verification: VerificationView;
  replayed: boolean;
}

/** What tells a repeated request from a new one. */
export interface Keyed {
  keyHash: string | null;
  digests: Digests;
}

export const keyed = (ctx: Context, key: string | null, request: unknown): Keyed => ({
  keyHash: key === null ? null : ownHash(ctx, "key", checkKey(key, "Idempotency-Key"), ctx.actor.app),
  digests: digestsOf(request),
});

export function rememberKeys(tx: Context, requests: readonly (Keyed & { verificationId: string })[]): Promise<void> {
  const rows = requests.flatMap(({ keyHash, verificationId, digests }) =>
    keyHash ? { keyHash, verificationId, digests: tx.vault.seal(digests) } : [],
  );
  return insertVerificationKeys(tx, rows);
}

/** Runs a request that may issue a link, at most once for its key. `work` gives the verification's id. */
export async function onceForKey(
  ctx: Context,
  { keyHash, digests }: Keyed,
  work: (tx: Context) => Promise<string>,
): Promise<Answered> {
  const { differing, ...answered } = await withLinksLock(ctx, async (tx) => {
    const [first] = keyHash
      ? await tx.db.select().from(verificationKeys).where(eq(verificationKeys.keyHash, keyHash))
      : [];
    const verification = await getVerification(tx, first?.verificationId ?? (await work(tx)));
    const fields = first ? differingFields(tx.vault.open(first.digests), digests) : [];
    if (first) await countRepeats(tx, [{ messageId: verification.delivery.messageId, fields }]);
    else await rememberKeys(tx, [{ keyHash, digests, verificationId: verification.id }]);
    return { verification, replayed: first !== undefined, differing: fields };
  });
  if (differing.length > 0) throw keyConflict(differing);
  ctx.wake();
  return answered;
}
