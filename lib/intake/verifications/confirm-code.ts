import { eq } from "drizzle-orm";
import { lockName } from "@/db/database";
import { links } from "@/db/schema/verifications";
import { DAY } from "@/lib/base/clock";
import { isProblem, Problem } from "@/lib/base/errors";
import { type Context, transact } from "@/lib/ledger/context";
import { lockVerification } from "@/lib/ledger/deliveries/lock";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { countWrongCode } from "@/lib/ledger/write-verifications";
import { lockOn } from "./code-lock";
import { linkState, markVerified } from "./confirm";
import { getVerification } from "./get";
import { codeHash } from "./issue-link";

type Confirmed = VerificationView & { email: string };

/** A wrong code is returned and not thrown, so that its count is committed. */
async function tryCode(tx: Context, id: string, typed: string): Promise<Confirmed | Problem> {
  const verification = await lockVerification(tx, id);
  // Only the newest: a resend replaces the code.
  const [link] = await tx.db.select().from(links).where(eq(links.messageId, verification.messageId));
  if (!link?.codeHash) throw new Problem("wrong_state", "This verification uses a link, and has no code.");
  const state = linkState({ link, verification }, tx.clock.now());
  if (state === "expired") throw new Problem("link_expired", "This code has expired. Ask for a new one.");
  if (state === "revoked") throw new Problem("link_revoked", "This code has been revoked.");

  await lockName(tx.db, `codes ${link.mailboxHash}`);
  const lock = await lockOn(tx, link);
  if (lock?.of === "mailbox")
    throw new Problem("code_locked", "Too many wrong codes were tried for this address today. Verify it by link.");
  if (lock) throw new Problem("code_locked", "Too many wrong codes were tried. Ask for a new one.");
  if (codeHash(tx, verification.id, typed.normalize("NFKC").replace(/[\s-]/g, "")) !== link.codeHash) {
    await countWrongCode(tx, link, tx.clock.now() - DAY);
    return new Problem("wrong_code", "This is not the code in the newest mail.", { field: "code" });
  }
  if (state === "live") await markVerified(tx, verification, link.messageId, "verification.confirm");
  return { ...(await getVerification(tx, id)), email: tx.vault.open(verification.envelope).email };
}

/** Confirms a code. A repeat of the right one succeeds and changes nothing. */
export async function confirmCode(ctx: Context, id: string, code: string): Promise<Confirmed> {
  const result = await transact(ctx, (tx) => tryCode(tx, id, code));
  if (isProblem(result)) throw result;
  return result;
}
