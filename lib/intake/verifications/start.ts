import type { VerificationEnvelope } from "@/db/schema/verifications";
import { appOf } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { insertVerifications } from "@/lib/ledger/write-verifications";
import { type IssuedLink, type LinkOrder, storeLinks } from "./issue-link";

/** A verification that is about to start, with the order for its first link. */
export interface Start extends LinkOrder {
  accountHash: string;
  addressHash: string;
}

export async function storeStarts(
  tx: Context,
  started: readonly { start: Start; issued: IssuedLink }[],
): Promise<void> {
  const rows = started.map(({ start: { verificationId, accountHash, addressHash, envelope }, issued: { link } }) => ({
    id: verificationId,
    createdAt: link.createdAt,
    app: appOf(tx),
    accountHash,
    addressHash,
    ownLink: envelope.link !== undefined,
    envelope: tx.vault.seal<VerificationEnvelope>(envelope),
    version: 1,
    status: "pending" as const,
    final: false,
    messageId: link.messageId,
    expiresAt: link.expiresAt,
  }));
  await insertVerifications(tx, rows);
  await storeLinks(
    tx,
    started.map(({ issued }) => issued),
  );
}
