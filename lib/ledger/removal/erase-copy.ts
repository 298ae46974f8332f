import { eq, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { receipts } from "@/db/schema/evidence";
import { contents, type DeliveryRow, deliveries, type Envelope, messages } from "@/db/schema/messages";
import { answers } from "@/db/schema/requests";
import { webhooks } from "@/db/schema/webhooks";
import { messageIdOf, requestOf } from "@/lib/policy/request";
import { OPEN_STATES } from "@/lib/policy/vocabulary";
import type { Context } from "../context";
import { advance } from "../deliveries/advance";
import { readContent, sealContent } from "../messages/content";
import { firstRecipientOf, withCompany } from "../messages/copies";
import { removeContents, removeMessages } from "./remove";

const othersOf = (row: DeliveryRow, company: readonly DeliveryRow[]): DeliveryRow[] =>
  company.filter((one) => one.id !== row.id && messageIdOf(one) === messageIdOf(row));

const isFirst = (row: DeliveryRow, others: readonly DeliveryRow[]): boolean =>
  firstRecipientOf([row, ...others]) === row;

/** The unsent mail to others that erasing this address stops: for want of content, or as a request in doubt that is no longer whole. */
export function stoppedByErasing(row: DeliveryRow, company: readonly DeliveryRow[]): DeliveryRow[] {
  const others = othersOf(row, company);
  const unsent = others.filter(({ state, evidence }) => evidence === null && OPEN_STATES.includes(state));
  const repeating = company.filter(
    (one) => row.inDoubt && one.state === "pending_delivery" && !one.mayRepeat && requestOf(one) === requestOf(row),
  );
  return [...(isFirst(row, others) ? unsent : []), ...repeating];
}

/** The mail was about its first recipient, so the others keep only their own addresses and results. */
async function forgetMessage(tx: Context, messageId: string, ids: readonly string[]): Promise<void> {
  const { db, vault } = tx;
  await removeContents(tx, [messageId]);
  const unfindable = { accountHash: null, referenceHash: null, foldedAccountHash: null, foldedReferenceHash: null };
  const keyless = {
    keyHash: sql`id::text`,
    formerKeyHash: null,
    contentHash: sql`id::text`,
    capHash: null,
    tagHashes: null,
  };
  for (const { id, envelope } of await db.select().from(messages).where(anyId(messages.id, ids))) {
    const bare = {
      to: vault.open(envelope).to,
      idempotencyKey: "(erased)",
      accountId: null,
      reference: null,
      digests: {},
    };
    await db
      .update(messages)
      .set({ ...unfindable, ...keyless, envelope: vault.seal<Envelope>(bare) })
      .where(eq(messages.id, id));
  }
  await advance(tx, ids, () => ({ kind: "content_erased" }));
}

async function takeOutOfContent(tx: Context, row: DeliveryRow, keeperId: string): Promise<void> {
  const content = await readContent(tx, messageIdOf(row));
  if (!content) return;
  const { mail, deliveryIds = [] } = content;
  const recipients = (mail.recipients ?? []).filter((_, index) => deliveryIds[index] !== row.id);
  const sealed = sealContent(tx.vault, {
    ...content,
    mail: { ...mail, recipients },
    deliveryIds: deliveryIds.filter((id) => id !== row.id),
    // The caller's key has gone to the provider with the address that is leaving.
    idempotencyKey: keeperId === messageIdOf(row) ? content.idempotencyKey : `sl:${keeperId}:1`,
  });
  await tx.db
    .update(contents)
    .set({ id: keeperId, sealed })
    .where(eq(contents.id, messageIdOf(row)));
}

/** The erased address stood in for a first recipient who was suppressed. What the app said of the message goes to them. */
async function handOver({ db, vault }: Context, fromId: string, toId: string): Promise<void> {
  const [from] = await db.delete(messages).where(eq(messages.id, fromId)).returning();
  const [to] = await db.select().from(messages).where(eq(messages.id, toId));
  if (!from || !to) return;
  const { id, addressHash, localPartHash, contentHash } = to;
  const envelope = vault.seal({ ...vault.open(from.envelope), to: vault.open(to.envelope).to });
  await db
    .update(messages)
    .set({ ...from, id, addressHash, localPartHash, contentHash, capHash: null, envelope })
    .where(eq(messages.id, id));
}

/** Removes one locked address from a mail that has several. The others keep their ids and results. */
export async function eraseAddress(tx: Context, id: string): Promise<void> {
  const { db } = tx;
  const [row] = await db.select().from(deliveries).where(eq(deliveries.id, id));
  if (!row) return;
  const [messageId, others] = [messageIdOf(row), othersOf(row, await withCompany(tx, [row]))];
  const keeper = others.find((one) => one.id === messageId) ?? firstRecipientOf(others);
  const ids = others.map((one) => one.id);
  if (keeper) {
    for (const table of [webhooks, answers]) await db.delete(table).where(anyId(table.subjectId, [messageId, ...ids]));
    // Guard: only the first recipient's erasure takes the content.
    if (isFirst(row, others)) await forgetMessage(tx, messageId, ids);
    else await takeOutOfContent(tx, row, keeper.id);
    if (id === messageId && !isFirst(row, others)) await handOver(tx, id, keeper.id);
    await db
      .update(deliveries)
      .set({ copyOf: sql`nullif(${keeper.id}::uuid, id)` })
      .where(anyId(deliveries.id, ids));
  }
  // Events about the others still come under the id that the provider gave their item.
  for (const { id: heir, providerMessageId } of others)
    await db
      .update(receipts)
      .set({ messageId: heir })
      .where(sql`message_id = ${id} and provider_message_id = ${providerMessageId}`);
  await removeMessages(tx, [id]);
}
