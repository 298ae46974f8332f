import { and, eq } from "drizzle-orm";
import { anyId } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { events, receipts } from "@/db/schema/evidence";
import { contents, type DeliveryRow, deliveries, messages } from "@/db/schema/messages";
import { answers } from "@/db/schema/requests";
import { webhooks } from "@/db/schema/webhooks";
import { toReview } from "@/lib/policy/delivery";
import { advance } from "./advance";
import { apply } from "./apply";
import type { Context } from "./context";
import { messageIdOf, withTheirCopies } from "./copies";
import { lockDelivery } from "./lock";
import { removeMessages } from "./remove";

/** The app knows the message by its id and key, so a copy takes the place of a recipient who is erased. */
async function takePlace({ db, vault }: Context, recipient: DeliveryRow, heir: DeliveryRow): Promise<void> {
  const { id, attemptCount, version } = recipient;
  const [first, next] = await db
    .select()
    .from(messages)
    .where(anyId(messages.id, [id, heir.id]))
    .orderBy(messages.id);
  if (!first || !next) return;
  const { addressHash, localPartHash, contentHash } = next;
  const envelope = vault.seal({ ...vault.open(first.envelope), to: vault.open(next.envelope).to });
  await db
    .update(messages)
    .set({ addressHash, localPartHash, contentHash, collapseHash: null, envelope })
    .where(eq(messages.id, id));
  await db
    .update(deliveries)
    .set({ ...heir, id, copyOf: null, attemptCount, version: version + 1 })
    .where(eq(deliveries.id, id));
  await db.update(deliveries).set({ leadId: id }).where(eq(deliveries.leadId, heir.id));
  await db.delete(attempts).where(and(eq(attempts.messageId, id), eq(attempts.scope, "recipient")));
  await db.delete(events).where(eq(events.messageId, id));
  for (const table of [events, receipts])
    await db.update(table).set({ messageId: id }).where(eq(table.messageId, heir.id));
}

/** Removes one address from a mail that has several, and the content, which names it. The others' results stay. */
export async function eraseCopy(tx: Context, id: string): Promise<void> {
  const row = await lockDelivery(tx, id);
  const messageId = messageIdOf(row);
  const others = row.state === "sending" ? { ...toReview("outcome_unknown"), inDoubt: true } : {};
  await apply(tx, { steps: [{ before: row, after: { ...row, dueAt: null }, others }] });
  const rest = (await withTheirCopies(tx, [row])).filter((one) => one.id !== id);

  await tx.db.delete(contents).where(eq(contents.id, messageId));
  for (const table of [webhooks, answers]) await tx.db.delete(table).where(eq(table.subjectId, messageId));
  const heir = row.copyOf === null ? rest.find(({ leadId }) => leadId === null) : undefined;
  if (heir) await takePlace(tx, await lockDelivery(tx, id), heir);
  await removeMessages(tx, [heir?.id ?? id]);
  await advance(tx, [messageId, ...rest.map((one) => one.id)], () => ({ kind: "content_erased" }));
}
