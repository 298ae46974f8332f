import { and, sql } from "drizzle-orm";
import { anyText, array, query } from "@/db/database";
import { type DeliveryRow, deliveries, IS_OPEN_IN_GROUP, IS_RANKED } from "@/db/schema/messages";
import type { Context } from "@/lib/ledger/context";
import { advance } from "@/lib/ledger/deliveries/advance";
import { IS_SUPERSEDED } from "@/lib/ledger/deliveries/bars";
import type { Step } from "@/lib/policy/delivery";
import type { Prepared } from "./prepare";

/** The place of mail that has no sequence, in a group that has none yet. */
const LOWEST = Number.MIN_SAFE_INTEGER;

const groupsOf = (batch: readonly Prepared[]): string[] => [
  ...new Set(batch.flatMap(({ delivery }) => delivery.collapseHash ?? [])),
];

/** Gives arrivals that have no sequence their group's highest, so that the later arrival decides. */
export async function withSequences({ db }: Context, batch: readonly Prepared[]): Promise<readonly Prepared[]> {
  const groups = groupsOf(batch);
  if (groups.length === 0) return batch;
  const stored = await query<{ name: string; top: number | null }>(
    db,
    sql`select name, (select sequence::float8 from deliveries where collapse_hash = name and ${IS_RANKED}
      order by deliveries.sequence desc limit 1) as top from unnest(${array(groups, "text")}) as name`,
  );
  const tops = new Map(stored.map(({ name, top }) => [name, top]));
  return batch.map((prepared) => {
    const { collapseHash, sequence: given } = prepared.delivery;
    if (collapseHash === null) return prepared;
    const top = tops.get(collapseHash) ?? LOWEST;
    const sequence = given ?? top;
    tops.set(collapseHash, Math.max(top, sequence));
    const placed = <One extends { delivery: DeliveryRow }>(one: One): One => ({
      ...one,
      delivery: { ...one.delivery, sequence },
    });
    return { ...placed(prepared), copies: prepared.copies.map(placed) };
  });
}

/** Closes the unsent mail that these arrivals supersede, or the arrivals themselves if they come out of order. */
export async function collapse(tx: Context, arrivals: readonly Prepared[]): Promise<Step<DeliveryRow>[]> {
  const groups = groupsOf(arrivals);
  if (groups.length === 0) return [];
  const superseded = await tx.db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(anyText(deliveries.collapseHash, groups), IS_OPEN_IN_GROUP, IS_SUPERSEDED));
  return advance(
    tx,
    superseded.map(({ id }) => id),
    () => ({ kind: "supersede" }),
  );
}
