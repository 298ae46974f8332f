import { and, eq, inArray, lte, notExists } from "drizzle-orm";
import { anyId } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { events, receipts, searches } from "@/db/schema/evidence";
import { bodies, contents, deliveries, HOLDS_SECRET, keyRepeats, messages } from "@/db/schema/messages";
import { answers } from "@/db/schema/requests";
import { links, verificationKeys, verifications } from "@/db/schema/verifications";
import { webhooks } from "@/db/schema/webhooks";
import type { Context } from "../context";

// These tables have no foreign keys, so a table that is added to hold a message's or a verification's rows goes here.

const OF_A_MESSAGE = [
  attempts.messageId,
  receipts.messageId,
  events.messageId,
  searches.messageId,
  keyRepeats.messageId,
  links.messageId,
  webhooks.subjectId,
  answers.subjectId,
  deliveries.id,
  messages.id,
];

const OF_A_VERIFICATION = [verificationKeys.verificationId, webhooks.subjectId, answers.subjectId, verifications.id];

/** Removes these messages with their copies. */
export async function removeMessages(tx: Context, ids: readonly string[]): Promise<void> {
  const { db } = tx;
  if (ids.length === 0) return;
  const copies = await db.select({ id: deliveries.id }).from(deliveries).where(anyId(deliveries.copyOf, ids));
  const all = [...ids, ...copies.map(({ id }) => id)];
  await removeContents(tx, ids);
  for (const column of OF_A_MESSAGE) await db.delete(column.table).where(anyId(column, all));
}

/** Removes locked verifications with their messages, and gives the number of those. */
export async function removeVerifications(tx: Context, ids: readonly string[]): Promise<number> {
  if (ids.length === 0) return 0;
  const owned = await tx.db.select({ id: links.messageId }).from(links).where(anyId(links.verificationId, ids));
  await removeMessages(
    tx,
    owned.map(({ id }) => id),
  );
  for (const column of OF_A_VERIFICATION) await tx.db.delete(column.table).where(anyId(column, ids));
  return owned.length;
}

export async function removeContents({ db }: Context, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const removed = await db.delete(contents).where(anyId(contents.id, ids)).returning({ bodyId: contents.bodyId });
  const shared = anyId(
    bodies.id,
    removed.flatMap(({ bodyId }) => bodyId ?? []),
  );
  if (!removed.some(({ bodyId }) => bodyId)) return;
  // Under its lock, or two who remove its last two contents at once would each leave it for the other.
  await db.select({ id: bodies.id }).from(bodies).where(shared).orderBy(bodies.id).for("update");
  await db
    .delete(bodies)
    .where(and(shared, notExists(db.select().from(contents).where(eq(contents.bodyId, bodies.id)))));
}

/** Secret mail that was suppressed is kept for a retry until it expires. Its state stays, to say why it was not sent. */
export async function removeExpiredSecrets({ db, clock }: Context): Promise<void> {
  const expired = and(HOLDS_SECRET, lte(deliveries.expiresAt, clock.now()), eq(deliveries.state, "undeliverable"));
  await db
    .delete(contents)
    .where(inArray(contents.id, db.select({ id: deliveries.id }).from(deliveries).where(expired)));
}
