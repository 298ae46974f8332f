import { and, eq, isNotNull, isNull, or } from "drizzle-orm";
import { z } from "zod";
import { anyId, anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import { bulkActions } from "@/db/schema/bulk";
import { events } from "@/db/schema/evidence";
import { messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import { addressInput } from "@/lib/base/parse";
import { section } from "@/lib/base/settings/fields";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries, lockVerifications } from "@/lib/ledger/lock";
import { idInput } from "@/lib/messages/input";
import type { BulkOrder } from "@/lib/review/bulk";
import { removeMessages, removeVerifications } from "./remove";

export const erasureInput = section({ address: addressInput.optional(), accountId: idInput.optional() }).refine(
  ({ address, accountId }) => (address === undefined) !== (accountId === undefined),
  "must have either address or accountId",
);

export const erasureView = z.object({
  messages: z.int(),
  verifications: z.int(),
  suppressions: z.int().describe("Kept, as a hash alone, so that the address is still not mailed."),
});

type Input = z.output<typeof erasureInput>;

/** A finished bulk action keeps its filter, which may name the person. */
async function forgetBulkFilters({ db, vault }: Context, { address, accountId }: Input): Promise<void> {
  const orders = await db
    .select({ id: bulkActions.id, order: bulkActions.order })
    .from(bulkActions)
    .where(eq(bulkActions.state, "done"));
  const naming = orders.filter(({ order }) => {
    const { filter } = vault.open<BulkOrder>(order);
    return address ? filter.to?.folded === address.folded : filter.accountId === accountId;
  });
  await db.delete(bulkActions).where(
    anyId(
      bulkActions.id,
      naming.map(({ id }) => id),
    ),
  );
}

/** Removes one person's mail, sent or not, and their verifications. */
export function erase(ctx: Context, input: Input): Promise<z.output<typeof erasureView>> {
  const { address, accountId = "" } = input;
  const hash = address ? ctx.vault.hash("address", address.folded) : ctx.vault.hash("account", accountId);
  const column = address ? "addressHash" : "accountHash";
  return transact(ctx, async (tx) => {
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
    const addressHashes = address ? [hash] : theirMail.map(({ addressHash }) => addressHash);

    await lockVerifications(tx, verificationIds);
    await lockDeliveries(tx, messageIds);
    await removeVerifications(tx, verificationIds);
    await removeMessages(tx, messageIds);
    await db.delete(events).where(and(isNull(events.messageId), anyText(events.addressHash, addressHashes)));
    await forgetBulkFilters(tx, input);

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

    const counts = { messages: messageIds.length, verifications: verificationIds.length, suppressions: kept.length };
    await apply(tx, {
      audit: [{ action: "person.erase", detail: { ...counts, by: address ? "address" : "accountId" } }],
    });
    return counts;
  });
}
