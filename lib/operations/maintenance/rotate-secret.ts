import { dataKeys } from "@/db/schema/engine";
import { wrapDataKey } from "@/lib/base/vault";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";

/** Wraps the data key under a new secret. Nothing else is rewritten, and running processes carry on. */
export async function rotateSecret(ctx: Context, dataKey: Buffer, secret: string): Promise<void> {
  await transact(ctx, async (tx) => {
    await tx.db.update(dataKeys).set({ wrapped: wrapDataKey(dataKey, secret) });
    await apply(tx, { audit: [{ action: "ledger.rotate_secret" }] });
  });
}
