import { and, eq, isNotNull, isNull, or } from "drizzle-orm";
import { anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import { events } from "@/db/schema/evidence";
import { messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import type { Context } from "./context";
import { lockDeliveries, lockVerifications } from "./lock";
import { removeMessages, removeVerifications } from "./remove";

/** Removes the mail and verifications of one address or account, and counts them. */
export async function erasePerson(
  tx: Context,
  column: "addressHash" | "accountHash",
  hash: string,
): Promise<{ messages: number; verifications: number; suppressions: number }> {
  const { db } = tx;
  const theirMail = await db
    .select({ id: messages.id, addressHash: messages.addressHash })
    .from(messages)
    .where(eq(messages[column], hash));
  const theirChecks = await db
    .select({ id: verifications.id })
    .from(verifications)
    .where(eq(verifications[column], hash));
  const [messageIds, verificationIds] = [theirMail.map(({ id }) => id), theirChecks.map(({ id }) => id)];
  const addressHashes = column === "addressHash" ? [hash] : theirMail.map(({ addressHash }) => addressHash);

  await lockVerifications(tx, verificationIds);
  await lockDeliveries(tx, messageIds);
  await removeVerifications(tx, verificationIds);
  await removeMessages(tx, messageIds);
  await db.delete(events).where(and(isNull(events.messageId), anyText(events.addressHash, addressHashes)));

  const theirEntries = anyText(suppressions.addressHash, addressHashes);
  const dropped = await db
    .delete(suppressions)
    .where(and(theirEntries, or(isNotNull(suppressions.liftedAt), eq(suppressions.observed, true))))
    .returning({ id: suppressions.id });
  const kept = await db
    .update(suppressions)
    .set({ address: null, domain: null, diagnostic: null, messageId: null })
    .where(theirEntries)
    .returning({ id: suppressions.id });
  // Who acted stays on record. What they wrote about the person does not.
  const subjects = [...theirMail, ...theirChecks, ...dropped, ...kept].map(({ id }) => id);
  await db.update(audit).set({ note: null }).where(anyText(audit.subjectId, subjects));
  await db.update(audit).set({ note: null, subjectId: null }).where(anyText(audit.subjectId, addressHashes));

  return { messages: messageIds.length, verifications: verificationIds.length, suppressions: kept.length };
}
