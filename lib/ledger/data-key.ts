import type { Db } from "@/db/database";
import { dataKeys } from "@/db/schema/engine";
import { SettingsError } from "@/lib/base/errors";
import { newDataKey, unwrapDataKey, wrapDataKey } from "@/lib/base/vault";

/** Reads the ledger's data key, and makes it on the first start. Of several first starts at once, one key wins. */
export async function readDataKey(db: Db, secret: string): Promise<Buffer> {
  const [row] = await db.select().from(dataKeys);
  if (!row) {
    await db
      .insert(dataKeys)
      .values({ id: 1, wrapped: wrapDataKey(newDataKey(), secret) })
      .onConflictDoNothing();
    return readDataKey(db, secret);
  }
  const dataKey = unwrapDataKey(row.wrapped, secret);
  if (dataKey) return dataKey;
  throw new SettingsError(
    "SENDLEDGER_SECRET is not the secret that this ledger was encrypted under. Set the right one; to change it, use `sendledger rotate-secret`.",
  );
}
