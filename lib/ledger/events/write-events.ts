import { and, eq, inArray, isNotNull, isNull, lte, sql } from "drizzle-orm";
import { query } from "@/db/database";
import { insertRows, rowSet } from "@/db/rows";
import { type EventRow, events, searches, webhookNonces } from "@/db/schema/evidence";
import type { Context } from "../context";
import { withoutErased } from "../removal/erased";

/** Stores the events that are new, and gives their number. */
export async function insertEvents(ctx: Context, reported: readonly EventRow[]): Promise<number> {
  if (reported.length === 0) return 0;
  const rows = await withoutErased(ctx, reported);
  return (await query(ctx.db, sql`${insertRows(events, rows)} order by key_hash on conflict do nothing returning 1`))
    .length;
}

/** Also stores what each was matched to, and its diagnostic as that left it. One whose message is gone is left to retention. */
export async function markEventsApplied({ db }: Context, applied: readonly EventRow[]): Promise<void> {
  const { source } = rowSet(events, ["keyHash", "messageId", "round", "diagnostic"], applied, "next");
  await db.execute(sql`update events set pending = false, round = next.round, diagnostic = next.diagnostic,
      message_id = (select id from messages where id = next.message_id)
    from ${source} where events.key_hash = next.key_hash`);
}

/** Says what a bare bounce turned out to be, so that it is applied again. */
export async function classifyEvent(
  { db }: Context,
  keyHash: string,
  found: Pick<EventRow, "failure" | "checkAt">,
): Promise<void> {
  await db
    .update(events)
    .set({ ...found, pending: true })
    .where(eq(events.keyHash, keyHash));
}

/** Bare bounces from before this time that could not be checked count as refusals. Their checks stay due. */
export async function refuseUnchecked({ db }: Context, before: number): Promise<void> {
  const unchecked = db
    .select({ keyHash: events.keyHash })
    .from(events)
    .where(and(isNotNull(events.checkAt), isNull(events.failure), lte(events.receivedAt, before)))
    .for("update", { skipLocked: true });
  await db.update(events).set({ failure: "refused", pending: true }).where(inArray(events.keyHash, unchecked));
}

export async function scheduleSearch({ db }: Context, messageId: string, nextAt: number): Promise<void> {
  await db
    .insert(searches)
    .values({ messageId, nextAt })
    .onConflictDoUpdate({ target: searches.messageId, set: { nextAt } });
}

/** The hash of the events that a webhook's nonce first came with: the given one, if the nonce is new. */
export async function firstSeenWith(
  { db, clock }: Context,
  nonceHash: string,
  eventsHash: string,
): Promise<string | undefined> {
  const [first] = await db
    .insert(webhookNonces)
    .values({ nonceHash, eventsHash, createdAt: clock.now() })
    .onConflictDoUpdate({ target: webhookNonces.nonceHash, set: { eventsHash: sql`${webhookNonces.eventsHash}` } })
    .returning();
  return first?.eventsHash;
}
