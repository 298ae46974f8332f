import { eq } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { bulkActions } from "@/db/schema/bulk";
import { addressInput } from "@/lib/base/parse";
import { idInput } from "@/lib/intake/messages/input";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { erasePerson } from "@/lib/ledger/erase";
import type { BulkOrder } from "@/lib/operations/review/bulk";
import { section } from "@/lib/settings/fields";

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
  return transact(ctx, async (tx) => {
    const counts = await erasePerson(tx, address ? "addressHash" : "accountHash", hash);
    await forgetBulkFilters(tx, input);
    await apply(tx, {
      audit: [{ action: "person.erase", detail: { ...counts, by: address ? "address" : "accountId" } }],
    });
    return counts;
  });
}
