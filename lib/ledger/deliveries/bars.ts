import { type SQL, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { deliveries, IS_OPEN_IN_GROUP, IS_RANKED } from "@/db/schema/messages";
import type { Bars } from "@/lib/policy/gate";
import { matchesAddress } from "@/lib/settings/fields";
import type { Context } from "../context";
import { DELIVERY, isSuppressed, mailingIn } from "../suppressions/suppressed";

export const isAllowed = ({ settings: { recipients } }: Context, address: string): boolean =>
  !recipients || matchesAddress(recipients.allow, address);

/** `recipients.allow` is checked at each claim as well as at intake, since staging often starts from a copy of production. */
function isNotAllowed({ settings: { recipients }, vault }: Context): SQL<boolean> {
  if (!recipients) return sql`false`;
  const hashes = recipients.allow.map((address) => vault.hash("address", address));
  return sql`not (${anyText(sql`'@' || domain`, recipients.allow)} or ${anyText(deliveries.addressHash, hashes)})`;
}

const placeOf = (row: string): SQL => sql.raw(`(${row}.sequence, coalesce(${row}.copy_of, ${row}.id))`);

/** Whether a delivery is behind its collapse group's newest. Asking for that one keeps the planner on the index. */
export const IS_SUPERSEDED = sql<boolean>`(deliveries.collapse_hash is not null and coalesce((
  select ${placeOf("member")} > ${placeOf("deliveries")} from deliveries member
  where member.collapse_hash = deliveries.collapse_hash and ${IS_RANKED}
  order by member.sequence desc, coalesce(member.copy_of, member.id) desc limit 1), false))`;

/** A request for older mail of its group has no answer yet, and statuses must not arrive out of order. */
// Guard: newer mail waits for a request in doubt.
export const WAITS_FOR_OLDER = sql<boolean>`(deliveries.collapse_hash is not null and exists (
  select from deliveries member where member.collapse_hash = deliveries.collapse_hash and ${IS_OPEN_IN_GROUP}
    and (state = 'sending' or in_doubt and state <> 'needs_review') and ${placeOf("member")} < ${placeOf("deliveries")} offset 0))`;

/** What stands against each of these deliveries. For a move, both streams count, so that it is no way around an unsubscribe. */
export async function readBars(ctx: Context, ids: readonly string[], movingTo?: string): Promise<Map<string, Bars>> {
  const there = movingTo ? isSuppressed(mailingIn("deliveries", movingTo)) : sql`false`;
  const rows = await ctx.db
    .select({
      id: deliveries.id,
      suppressed: sql<boolean>`${isSuppressed(DELIVERY)} or ${there}`,
      notAllowed: isNotAllowed(ctx),
      superseded: IS_SUPERSEDED,
    })
    .from(deliveries)
    .where(anyId(deliveries.id, ids));
  return new Map(rows.map(({ id, ...bars }) => [id, bars]));
}
