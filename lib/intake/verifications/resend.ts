import { eq } from "drizzle-orm";
import { z } from "zod";
import { links, type VerificationEnvelope, type VerificationRow } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import { forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { advance } from "@/lib/ledger/deliveries/advance";
import { lockVerification } from "@/lib/ledger/deliveries/lock";
import { updateVerification } from "@/lib/ledger/write-verifications";
import { subscribersOf } from "@/lib/ledger/write-webhooks";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { checkCooldown } from "./caps";
import { type IssuedLink, issueLink, storeLinks } from "./issue-link";
import { type Answered, keyed, onceForKey } from "./keyed";
import { moveVerification } from "./move";
import { checkVersion, versionInput } from "./version";

/** Not strict, since 0.1.0 took any body here. */
export const resendInput = z.object({ version: versionInput }).nullable();

/** Makes a verification's next link, within the cooldown and the caps, and stores nothing. */
async function nextLink(
  caller: Context,
  { id, app }: VerificationRow,
  envelope: VerificationEnvelope,
  ownExpiresAt?: number,
): Promise<IssuedLink> {
  const ctx = forApp(caller, app);
  await checkCooldown(ctx, id);
  const number = (await ctx.db.$count(links, eq(links.verificationId, id))) + 1;
  return issueLink(ctx, { verificationId: id, envelope, number, ownExpiresAt });
}

/** A colleague who saw the last link's mail before this resend must not send that one again as well. */
const touchMailOf = (tx: Context, { messageId }: VerificationRow): Promise<unknown> =>
  advance(tx, [messageId], () => ({ kind: "touched" }));

/** Earlier links live on; their unsent mail does not. */
async function sendLink(tx: Context, verification: VerificationRow, issued: IssuedLink): Promise<void> {
  const { id: messageId, expiresAt } = issued.prepared.delivery;
  await moveVerification(tx, verification, { kind: "new_link", messageId, expiresAt }, () => ({
    kind: "close",
    reason: "superseded",
  }));
  await storeLinks(tx, [issued]);
  await touchMailOf(tx, verification);
}

/** Sends the app's newer link for a locked verification. */
export async function sendNewLink(
  tx: Context,
  verification: VerificationRow,
  envelope: VerificationEnvelope,
  ownExpiresAt?: number,
): Promise<void> {
  const issued = await nextLink(tx, verification, envelope, ownExpiresAt);
  await updateVerification(tx, verification.id, { envelope: tx.vault.seal(envelope) });
  await sendLink(tx, verification, issued);
}

const ASK_THE_APP = "verification.resend_requested";

export const asksTheApp = (ctx: Context, { app, ownLink }: VerificationRow): boolean =>
  ownLink && subscribersOf(ctx, { type: ASK_THE_APP, app, stream: VERIFICATION_STREAM }).length > 0;

/** The link that a resend would send, or null if it would ask the app. It writes nothing, and throws the refusal. */
export async function planResend(ctx: Context, verification: VerificationRow): Promise<IssuedLink | null> {
  if (verification.final)
    throw new Problem("wrong_state", `This verification has ended as ${verification.status}. Create a new one.`);
  if (asksTheApp(ctx, verification)) {
    await checkCooldown(ctx, verification.id);
    return null;
  }
  const envelope = ctx.vault.open(verification.envelope);
  if (!verification.ownLink) return nextLink(ctx, verification, envelope);
  // Nobody listens for the request, and the link that we hold still works.
  if (ctx.clock.now() < verification.expiresAt) return nextLink(ctx, verification, envelope, verification.expiresAt);
  throw new Problem(
    "wrong_state",
    `Only the app can make a new link. Have it create the verification again, or subscribe a webhook to ${ASK_THE_APP}.`,
  );
}

/** Sends a new link. Where the link is the app's own, it asks the app for one. */
export function resendVerification(
  ctx: Context,
  id: string,
  key: string | null = null,
  version?: number,
): Promise<Answered> {
  return onceForKey(ctx, keyed(ctx, key, { resend: id }), async (tx) => {
    const before = await lockVerification(tx, id);
    await checkVersion(tx, before, version);
    const issued = await planResend(tx, before);
    if (issued) await sendLink(tx, before, issued);
    else {
      const after = { ...before, version: before.version + 1 };
      await apply(tx, { verifications: [{ before, after }], notices: [{ type: ASK_THE_APP, verification: after }] });
      await touchMailOf(tx, before);
    }
    const detail = { version: before.version, method: tx.vault.open(before.envelope).method };
    await apply(tx, { audit: [{ action: "verification.resend", subjectId: before.id, detail }] });
    return before.id;
  });
}
