import { eq, sql } from "drizzle-orm";
import { anyText, array } from "@/db/database";
import { type DeliveryRow, deliveries, type MessageRow, messages } from "@/db/schema/messages";
import { advance } from "@/lib/ledger/advance";
import type { Context } from "@/lib/ledger/context";
import type { Step } from "@/lib/policy/delivery";
import { OPEN_STATES } from "@/lib/policy/vocabulary";

type Member = Pick<MessageRow, "id" | "collapseHash" | "sequence">;

/** Two intakes of one group must see each other. Groups share 64 locks, so a large batch cannot exhaust the lock table. */
export async function lockGroups({ db }: Context, groups: readonly string[]): Promise<void> {
  await db.execute(sql`select pg_advisory_xact_lock(hashtext('collapse'), slot)
    from (select distinct hashtext(name) & 63 as slot from unnest(${array(groups, "text")}) as name order by slot) as slots`);
}

/** Each group's highest sequence. A tie, or no sequence, goes to the latest to arrive. */
function winners(inOrderOfArrival: readonly Member[]): Set<string> {
  const best = new Map<string | null, { id: string; sequence: number }>();
  for (const { id, collapseHash, sequence } of inOrderOfArrival) {
    const toBeat = best.get(collapseHash)?.sequence ?? Number.NEGATIVE_INFINITY;
    if ((sequence ?? toBeat) >= toBeat) best.set(collapseHash, { id, sequence: sequence ?? toBeat });
  }
  return new Set([...best.values()].map(({ id }) => id));
}

/** Closes the unsent mail that these arrivals supersede, or the arrivals themselves if they come out of order. */
export async function collapse(tx: Context, arrivals: readonly Member[]): Promise<Step<DeliveryRow>[]> {
  const fresh = arrivals.filter(({ collapseHash }) => collapseHash !== null);
  if (fresh.length === 0) return [];
  const members = await tx.db
    .select({
      id: messages.id,
      collapseHash: messages.collapseHash,
      sequence: messages.sequence,
      state: deliveries.state,
      evidence: deliveries.evidence,
    })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      anyText(
        messages.collapseHash,
        fresh.flatMap(({ collapseHash }) => collapseHash ?? []),
      ),
    )
    .orderBy(messages.id);
  const kept = winners([...members, ...fresh]);
  const superseded = members.filter(
    ({ id, state, evidence }) => !kept.has(id) && OPEN_STATES.includes(state) && evidence === null,
  );
  return advance(
    tx,
    superseded.map(({ id }) => id),
    () => ({ kind: "close", reason: "superseded" }),
  );
}
