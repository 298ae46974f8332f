import { eq } from "drizzle-orm";
import type { Db } from "@/db/database";
import { refreshTokens } from "@/db/schema/refresh-tokens";
import type { Vault } from "@/lib/base/vault";
import type { TokenStore } from "@/lib/providers/provider";

/** Keeps providers' refresh tokens sealed in the ledger, where every process and the next start find them. */
export function tokenStore(db: Db, vault: Vault): TokenStore {
  return {
    async read(origin) {
      const [row] = await db
        .select()
        .from(refreshTokens)
        .where(eq(refreshTokens.originHash, vault.hash("token", origin)));
      return row && vault.open(row.token);
    },
    async write(origin, newest) {
      const token = vault.seal(newest);
      await db
        .insert(refreshTokens)
        .values({ originHash: vault.hash("token", origin), token })
        .onConflictDoUpdate({ target: refreshTokens.originHash, set: { token } });
    },
  };
}
