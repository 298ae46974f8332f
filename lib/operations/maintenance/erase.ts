import { z } from "zod";
import { anyId } from "@/db/database";
import { bulkActions, bulkItems } from "@/db/schema/bulk";
import { addressInput } from "@/lib/base/parse";
import { idInput } from "@/lib/intake/messages/input";
import { apply } from "@/lib/ledger/apply";
import { ownHash } from "@/lib/ledger/apps";
import { type Context, report, transact } from "@/lib/ledger/context";
import { blocks, carryOutErasure, countStopped, type Erasure, planErasure } from "@/lib/ledger/removal/erase";
import type { BulkOrder } from "@/lib/operations/review/bulk";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { name, section } from "@/lib/settings/fields";

export const erasureInput = section({
  address: addressInput.optional(),
  accountId: idInput.optional(),
  app: name.optional().describe("The app whose account it is. Default: `default`."),
  dryRun: z.boolean().optional().describe("Count what would go, and change nothing."),
}).refine(
  ({ address, accountId }) => (address === undefined) !== (accountId === undefined),
  "must have either address or accountId",
);

export const erasureView = z.object({
  messages: z.int(),
  verifications: z.int(),
  suppressions: z.int().describe("Kept, as a hash alone, so that the address is still not mailed."),
  stops: z.int().describe("Other people's unsent deliveries that it stops, such as the copies of their mail."),
});

export type ErasureView = z.output<typeof erasureView>;
type Input = z.output<typeof erasureInput>;

/** A bulk action keeps its filter, which may name the person. Then it has no mail left to act on. */
async function forgetBulkFilters({ db, vault }: Context, { accountId }: Input, { vacated }: Erasure): Promise<void> {
  const orders = await db.select({ id: bulkActions.id, order: bulkActions.order }).from(bulkActions);
  const naming = orders.flatMap(({ id, order }) => {
    const { filter } = vault.open<BulkOrder>(order);
    const byAddress = filter.to && vacated.includes(vault.hash("address", filter.to.folded));
    return byAddress || (accountId !== undefined && filter.accountId === accountId) ? id : [];
  });
  await db.delete(bulkActions).where(anyId(bulkActions.id, naming));
  await db.delete(bulkItems).where(anyId(bulkItems.actionId, naming));
}

const countsOf = async (ctx: Context, erasure: Erasure): Promise<ErasureView> => ({
  messages: erasure.mail.length,
  verifications: erasure.verificationIds.length,
  suppressions: erasure.entries.filter(blocks).length,
  stops: await countStopped(ctx, erasure),
});

/** Removes one person's mail, sent or not, their verifications, and the notes about them. */
export async function erase(ctx: Context, input: Input): Promise<ErasureView> {
  const { address, accountId = "", app = DEFAULT_APP, dryRun } = input;
  const { hash } = ctx.vault;
  const whom = address
    ? { addressHash: hash("address", address.folded) }
    : { accountHash: ownHash(ctx, "account", accountId, app), app };
  if (dryRun) return report(ctx, async (reader) => countsOf(reader, await planErasure(reader, whom)));
  return transact(ctx, async (tx) => {
    const erasure = await planErasure(tx, whom);
    const counts = await countsOf(tx, erasure);
    await carryOutErasure(tx, erasure);
    await forgetBulkFilters(tx, input, erasure);
    const detail = { ...counts, by: address ? "address" : "accountId" };
    await apply(tx, { audit: [{ action: "person.erase", detail }] });
    return counts;
  });
}
