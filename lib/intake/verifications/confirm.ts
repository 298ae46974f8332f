import { eq } from "drizzle-orm";
import { type LinkRow, links, type VerificationRow, verifications } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { maySee } from "@/lib/ledger/apps";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/deliveries/lock";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { getVerification } from "./get";
import { lockMessagesOf, moveVerification } from "./move";

export type LinkState = "live" | "confirmed" | "expired" | "revoked";

export interface FoundLink {
  link: LinkRow;
  verification: VerificationRow;
}

export async function findLink({ db, vault }: Context, token: string): Promise<FoundLink | undefined> {
  const [found] = await db
    .select({ link: links, verification: verifications })
    .from(links)
    .innerJoin(verifications, eq(verifications.id, links.verificationId))
    .where(eq(links.tokenHash, vault.hash("token", token.trim())));
  return found;
}

export function linkState({ link, verification: { status, final, verifiedAt } }: FoundLink, now: number): LinkState {
  // A link that had expired before another was confirmed never proved anything.
  if (verifiedAt !== null) return verifiedAt < link.expiresAt ? "confirmed" : "expired";
  if (final && status !== "expired") return "revoked";
  return now < link.expiresAt ? "live" : "expired";
}

/** A confirmed link proves that its own message arrived. The others are no longer needed. */
export async function markVerified(
  tx: Context,
  verification: VerificationRow,
  provedBy: string | undefined,
  action: string,
): Promise<void> {
  await moveVerification(
    tx,
    verification,
    { kind: "confirm" },
    ({ id, round }) =>
      id === provedBy ? { kind: "evidence", round, evidence: "confirmed" } : { kind: "close", reason: "verified" },
    [{ action, subjectId: verification.id, detail: { version: verification.version } }],
  );
}

/** Confirms one of our tokens. A repeat succeeds and changes nothing. */
export function confirmToken(ctx: Context, token: string): Promise<VerificationView & { email: string }> {
  return transact(ctx, async (tx) => {
    const found = await findLink(tx, token);
    if (!found || !maySee(tx, found.verification))
      throw new Problem("not_found", "No link has this token.", { field: "token" });
    const verification = await lockVerification(tx, found.verification.id);
    const state = linkState({ ...found, verification }, tx.clock.now());
    if (state === "expired") throw new Problem("link_expired", "This link has expired. Ask for a new one.");
    if (state === "revoked") throw new Problem("link_revoked", "This link has been revoked.");
    if (state === "live") await markVerified(tx, verification, found.link.messageId, "verification.confirm");
    return { ...(await getVerification(tx, verification.id)), email: tx.vault.open(verification.envelope).email };
  });
}

/** The app reports that its own link was confirmed. It judged the link's expiry itself. */
export function completeVerification(ctx: Context, id: string): Promise<VerificationView> {
  return transact(ctx, async (tx) => {
    if (tx.actor.kind === "user")
      throw new Problem(
        "forbidden",
        "Only the app can complete a verification: a person who could would be able to take over an account.",
      );
    const verification = await lockVerification(tx, id);
    if (!verification.ownLink)
      throw new Problem("wrong_state", "This verification uses Sendledger's token. Confirm the token instead.");
    if (verification.status !== "verified") {
      if (verification.final)
        throw new Problem("wrong_state", `This verification has ended as ${verification.status}.`);
      const mayHaveArrived = (await lockMessagesOf(tx, verification)).findLast(
        ({ evidence, inDoubt, state }) => evidence !== null || inDoubt || state === "sending",
      );
      await markVerified(tx, verification, mayHaveArrived?.id, "verification.complete");
    }
    return getVerification(tx, id);
  });
}
