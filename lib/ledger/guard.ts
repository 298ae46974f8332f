import { and, type SQL, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { matchesAddress } from "@/lib/settings/fields";
import type { Context } from "./context";

// `recipients.allow` is checked at each claim as well as at intake, since staging often starts from a copy of production.

export const isAllowed = ({ settings: { recipients } }: Context, address: string): boolean =>
  !recipients || matchesAddress(recipients.allow, address);

/** The opposite, for a row of `deliveries` under this name. Null until the backfill has given the row its domain. */
export function isNotAllowed({ settings: { recipients }, vault }: Context, alias: string): SQL {
  if (!recipients) return sql`false`;
  const row = sql.raw(alias);
  const hashes = recipients.allow.map((address) => vault.hash("address", address));
  return sql`not (${anyText(sql`'@' || ${row}.domain`, recipients.allow)} or ${anyText(sql`${row}.address_hash`, hashes)})`;
}

export async function notAllowedAmong(ctx: Context, ids: readonly string[]): Promise<Set<string>> {
  if (!ctx.settings.recipients) return new Set();
  const rows = await ctx.db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(anyId(deliveries.id, ids), isNotAllowed(ctx, "deliveries")));
  return new Set(rows.map(({ id }) => id));
}
