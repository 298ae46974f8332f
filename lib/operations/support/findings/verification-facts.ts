import { and, desc, eq, gt } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { links, type VerificationRow, verifications } from "@/db/schema/verifications";
import { maskAddress } from "@/lib/base/address";
import { type CodeLock, lockOn } from "@/lib/intake/verifications/code-lock";
import type { Context } from "@/lib/ledger/context";
import { hasArrived } from "./telling";

/** What a verification's newest message does not say of it. */
export interface VerificationFacts {
  /** What its mail carries. */
  proof: "link" | "code";
  lock: CodeLock | null;
  /** Its other messages, the newest first. */
  olderIds: string[];
  /** The newest of those that went out. */
  earlier: { acceptedAt: number; expiresAt: number } | null;
  /** Where its account is being verified now, if that is another address. */
  movedTo: { personId: string; addressMasked: string; verificationId: string } | null;
}

export const NO_VERIFICATION: VerificationFacts = {
  proof: "link",
  lock: null,
  olderIds: [],
  earlier: null,
  movedTo: null,
};

async function movedTo({ db, vault }: Context, row: VerificationRow): Promise<VerificationFacts["movedTo"]> {
  const [latest] = await db
    .select()
    .from(verifications)
    .where(and(eq(verifications.accountHash, row.accountHash), gt(verifications.id, row.id)))
    .orderBy(desc(verifications.id))
    .limit(1);
  if (!latest || latest.addressHash === row.addressHash) return null;
  const addressMasked = maskAddress(vault.open(latest.envelope).email);
  return { personId: latest.addressHash, addressMasked, verificationId: latest.id };
}

export async function readVerificationFacts(ctx: Context, verification: VerificationRow): Promise<VerificationFacts> {
  const sent = await ctx.db
    .select({ link: links, delivery: deliveries })
    .from(links)
    .innerJoin(deliveries, eq(deliveries.id, links.messageId))
    .where(eq(links.verificationId, verification.id))
    .orderBy(desc(links.messageId));
  const newest = sent.find(({ link }) => link.messageId === verification.messageId);
  const older = sent.filter((one) => one !== newest).map(({ delivery }) => delivery);
  const earlier = older.find(hasArrived);
  return {
    proof: ctx.vault.open(verification.envelope).method ?? "link",
    lock: newest && !verification.final ? await lockOn(ctx, newest.link) : null,
    olderIds: older.map(({ id }) => id),
    earlier: earlier ? { acceptedAt: earlier.acceptedAt ?? earlier.changedAt, expiresAt: earlier.expiresAt } : null,
    movedTo: verification.final ? await movedTo(ctx, verification) : null,
  };
}
