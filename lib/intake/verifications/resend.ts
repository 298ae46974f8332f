import { eq } from "drizzle-orm";
import { links, type VerificationEnvelope, type VerificationRow } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/lock";
import { updateVerification } from "@/lib/ledger/write-verifications";
import { subscribersOf } from "@/lib/ledger/write-webhooks";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { checkCooldown } from "./caps";
import { issueLink, storeLinks } from "./issue-link";
import { type Answered, keyed, onceForKey } from "./keyed";
import { moveVerification } from "./move";

/** Sends a locked verification's next link. Earlier links live on; their unsent mail does not. */
export async function sendNewLink(
  tx: Context,
  verification: VerificationRow,
  envelope: VerificationEnvelope,
  ownExpiresAt?: number,
): Promise<void> {
  await checkCooldown(tx, verification.id);
  const number = (await tx.db.$count(links, eq(links.verificationId, verification.id))) + 1;
  const issued = await issueLink(tx, { verificationId: verification.id, envelope, number, ownExpiresAt });
  const { id: messageId, expiresAt } = issued.prepared.delivery;
  await updateVerification(tx, verification.id, { envelope: tx.vault.seal(envelope) });
  await moveVerification(tx, verification, { kind: "new_link", messageId, expiresAt }, () => ({
    kind: "close",
    reason: "superseded",
  }));
  await storeLinks(tx, [issued]);
}

const ASK_THE_APP = "verification.resend_requested";

async function resend(tx: Context, verification: VerificationRow): Promise<void> {
  if (verification.final)
    throw new Problem("wrong_state", `This verification has ended as ${verification.status}. Create a new one.`);
  const envelope = tx.vault.open(verification.envelope);
  if (!verification.ownLink) return sendNewLink(tx, verification, envelope);

  if (subscribersOf(tx, ASK_THE_APP, VERIFICATION_STREAM).length > 0) {
    await checkCooldown(tx, verification.id);
    await apply(tx, { notices: [{ type: ASK_THE_APP, verification }] });
  } else if (tx.clock.now() < verification.expiresAt) {
    // Nobody listens for the request, and the link that we hold still works.
    await sendNewLink(tx, verification, envelope, verification.expiresAt);
  } else {
    throw new Problem(
      "wrong_state",
      `Only the app can make a new link. Have it create the verification again, or subscribe a webhook to ${ASK_THE_APP}.`,
    );
  }
}

/** Sends a new link. Where the link is the app's own, it asks the app for one. */
export function resendVerification(ctx: Context, id: string, key: string | null = null): Promise<Answered> {
  return onceForKey(ctx, keyed(ctx, key, { resend: id }), async (tx) => {
    const verification = await lockVerification(tx, id);
    await resend(tx, verification);
    await apply(tx, { audit: [{ action: "verification.resend", subjectId: verification.id }] });
    return verification.id;
  });
}
