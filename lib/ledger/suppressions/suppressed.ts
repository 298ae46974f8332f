import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { array, query } from "@/db/database";
import { DEFAULT_APP, partsOf } from "@/lib/policy/apps";
import { streamOf } from "@/lib/settings/settings";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Context } from "../context";

/** As much of a mail as decides whether it is suppressed. */
export interface Mailing {
  addressHash: SQLWrapper;
  /** As an entry names it: an unsubscribe or a complaint covers one app's stream. */
  stream: SQL;
  /** The person has just asked for it. */
  askedFor: SQL;
}

/** For a row of `deliveries` under this name, on its own stream or on the one given. */
export function mailingIn(alias: string, onStream?: string): Mailing {
  const row = sql.raw(alias);
  const stream = onStream ? sql`${onStream}::text` : sql`${row}.stream`;
  return {
    addressHash: sql`${row}.address_hash`,
    stream: sql`(case ${row}.app when '${sql.raw(DEFAULT_APP)}' then ${stream} else ${row}.app || '/' || ${stream} end)`,
    askedFor: sql`(${row}.secret or ${stream} = '${sql.raw(VERIFICATION_STREAM)}')`,
  };
}

export const DELIVERY = mailingIn("deliveries");

/** For mail that is not stored. `stream` is as an entry names it. */
export function mailingOn({ settings }: Context, addressHash: SQLWrapper, stream: string): Mailing {
  const { name } = partsOf(stream);
  const askedFor = name === VERIFICATION_STREAM || streamOf(settings, name).secret;
  return { addressHash, stream: sql`${stream}`, askedFor: sql`${askedFor}::boolean` };
}

/** Whether the row `entry` of `suppressions` covers a mail. An unsubscribe never stops one that was just asked for. */
export const covers = (entry: SQL, { stream, askedFor }: Mailing): SQL =>
  sql`((${entry}.stream is null or ${entry}.stream = ${stream})
    and (${entry}.reason <> 'unsubscribe' or not ${askedFor}
      or coalesce(${entry}.causes @> '[{"reason": "manual"}]', false)))`;

/** The one test of whether an address may be mailed. */
export function isSuppressed(mailing: Mailing): SQL<boolean> {
  // A subquery with a limit, because for EXISTS the planner may hash the whole list on every claim.
  return sql`coalesce((select true from suppressions entry
    where entry.address_hash = ${mailing.addressHash} and entry.lifted_at is null and not entry.observed
      and ${covers(sql`entry`, mailing)} limit 1), false)`;
}

/** Those of these folded addresses that may not be mailed on a stream. */
export async function suppressedAddresses(
  ctx: Context,
  addresses: readonly string[],
  stream: string,
): Promise<Set<string>> {
  const hashes = addresses.map((address) => ctx.vault.hash("address", address));
  const rows = await query<{ hash: string }>(
    ctx.db,
    sql`select hash from unnest(${array(hashes, "text")}) as hash where ${isSuppressed(mailingOn(ctx, sql`hash`, stream))}`,
  );
  return new Set(addresses.filter((_, index) => rows.some(({ hash }) => hash === hashes[index])));
}
