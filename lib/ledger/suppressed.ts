import { and, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { anyId, array, query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Context } from "./context";

/** Whether the row `entry` of `suppressions` covers a stream. An unsubscribe never stops mail that was just asked for. */
export const covers = (entry: SQL, stream: SQLWrapper): SQL =>
  sql`((${entry}.stream is null or ${entry}.stream = ${stream})
    and (${entry}.reason <> 'unsubscribe' or ${stream} <> '${sql.raw(VERIFICATION_STREAM)}'
      or coalesce(${entry}.causes @> '[{"reason": "manual"}]', false)))`;

/** The one test of whether an address may be mailed on a stream. */
export function isSuppressed(addressHash: SQLWrapper, stream: SQLWrapper): SQL<boolean> {
  // A subquery with a limit, because for EXISTS the planner may hash the whole list on every claim.
  return sql`coalesce((select true from suppressions entry
    where entry.address_hash = ${addressHash} and entry.lifted_at is null and not entry.observed
      and ${covers(sql`entry`, stream)} limit 1), false)`;
}

/** Those of these messages whose recipient is suppressed, on its own stream or on the one given. */
export async function suppressedAmong({ db }: Context, ids: readonly string[], stream?: string): Promise<Set<string>> {
  const rows = await db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(
      and(anyId(deliveries.id, ids), isSuppressed(deliveries.addressHash, stream ? sql`${stream}` : deliveries.stream)),
    );
  return new Set(rows.map(({ id }) => id));
}

/** Those of these folded addresses that may not be mailed on a stream. */
export async function suppressedAddresses(
  { db, vault }: Context,
  addresses: readonly string[],
  stream: string,
): Promise<Set<string>> {
  const hashes = addresses.map((address) => vault.hash("address", address));
  const rows = await query<{ hash: string }>(
    db,
    sql`select hash from unnest(${array(hashes, "text")}) as hash where ${isSuppressed(sql`hash`, sql`${stream}`)}`,
  );
  return new Set(addresses.filter((_, index) => rows.some(({ hash }) => hash === hashes[index])));
}
