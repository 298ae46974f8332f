import { sql } from "drizzle-orm";
import { anyId, array, at, query } from "@/db/database";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import type { Context } from "./context";

/** False if these attempts have all lost their leases. */
export async function renewLeases(
  { db, clock }: Context,
  claimed: readonly DeliveryRow[],
  ms: number,
): Promise<boolean> {
  const [ids, numbers] = [claimed.map(({ id }) => id), claimed.map(({ attemptCount }) => attemptCount)];
  const renewed = await query(
    db,
    sql`update deliveries set due_at = ${at(clock.now() + ms)} where ${anyId(deliveries.id, ids)} and state = 'sending'
      and (id, attempt_count) in (select * from unnest(${array(ids, "uuid")}, ${array(numbers, "int")})) returning id`,
  );
  return renewed.length > 0;
}
