import { sql } from "drizzle-orm";
import { anyId, json } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { advance } from "./advance";
import type { Claimed } from "./claim";
import type { Context } from "./context";
import { lockDeliveries } from "./lock";

/**
 * Undoes claims whose request never left: each message has its place in the queue again, and no trace of an attempt.
 * An attempt is known by its start as well as its number, so doing this twice cannot undo another process's claim.
 */
export async function unclaim(
  tx: Context,
  claims: readonly Pick<Claimed, "delivery" | "startedAt" | "place">[],
): Promise<void> {
  if (claims.length === 0) return;
  const ids = claims.map(({ delivery }) => delivery.id);
  const locked = await lockDeliveries(tx, ids);
  const given = claims.map(({ delivery, startedAt, place }) => {
    const [dueAt, changedAt, roundStartedAt, provider, strikes] = place.split(",").map((part) => part || null);
    const attempt = { id: delivery.id, number: delivery.attemptCount, startedAt: iso(startedAt) };
    return { ...attempt, dueAt, changedAt, roundStartedAt, provider, strikes };
  });
  const isUndone = sql`deliveries.id = undone.id and attempt_count = number and ${anyId(sql`deliveries.id`, ids)}`;
  await tx.db.execute(sql`with undone as (
      delete from attempts using json_to_recordset(${json(given)}) as given(id uuid, number int, "startedAt" timestamptz,
        "dueAt" timestamptz, "changedAt" timestamptz, "roundStartedAt" timestamptz, provider text, strikes int)
      where message_id = given.id and attempts.number = given.number and started_at = "startedAt" and outcome is null
        and ${anyId(sql`message_id`, ids)}
      returning given.*
    ), settled_meanwhile as (
      update deliveries set version = version + 1, attempt_count = attempt_count - 1
      from undone where ${isUndone} and state <> 'sending'
    )
    update deliveries set
      state = 'pending_delivery', version = version + 1, attempt_count = attempt_count - 1, close_after = null, due_at = "dueAt",
      changed_at = "changedAt", round_started_at = "roundStartedAt", provider = undone.provider, strikes = undone.strikes
    from undone where ${isUndone} and state = 'sending'`);

  // A close that was waiting for the reply has nothing left to wait for.
  const closes = new Map(locked.flatMap(({ id, closeAfter }) => (closeAfter ? [[id, closeAfter]] : [])));
  await advance(tx, [...closes.keys()], ({ id }) => ({ kind: "close", reason: closes.get(id) }));
}
