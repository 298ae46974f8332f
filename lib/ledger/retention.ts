import { and, type Column, eq, gt, inArray, isNull, lt, lte, notExists, notInArray, type SQL, sql } from "drizzle-orm";
import { anyId, anyText, at } from "@/db/database";
import { bulkActions } from "@/db/schema/bulk";
import { events, webhookNonces } from "@/db/schema/evidence";
import { contents, deliveries } from "@/db/schema/messages";
import { answers, selections } from "@/db/schema/requests";
import { links, verifications } from "@/db/schema/verifications";
import { webhooks } from "@/db/schema/webhooks";
import { DAY } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import { OPEN_STATES } from "@/lib/policy/vocabulary";
import { type Context, transact } from "./context";
import { type Counts, inBatches, type PassLimits } from "./pass";
import { removeMessages, removeVerifications } from "./remove";
import { SELECTION_LIFETIME_MS } from "./selection";

const BATCH = 500;

/** Age runs from a message's last change of state, so mail that was stuck for long is not removed as it goes out. */
const endedBefore = (time: number): SQL | undefined =>
  and(
    lt(deliveries.id, firstIdAt(time)),
    lt(deliveries.changedAt, time),
    notInArray(deliveries.state, [...OPEN_STATES]),
    // A message and its copies go together.
    isNull(deliveries.copyOf),
    sql`(${deliveries.kind} is null or not exists (select from deliveries copy where copy.copy_of = ${deliveries.id}
      and (copy.changed_at >= ${at(time)} or ${anyText(sql`copy.state`, OPEN_STATES)})))`,
  );

// Each batch locks what it removes and skips what others hold, so a person's retry and retention never cross.

function removeContent(ctx: Context, before: number, limit: number): Promise<number> {
  return transact(ctx, async ({ db, clock }) => {
    const liveLink = db
      .select()
      .from(links)
      .where(and(eq(links.messageId, deliveries.id), gt(links.expiresAt, clock.now())));
    const rows = await db
      .select({ id: deliveries.id })
      .from(contents)
      .innerJoin(deliveries, eq(deliveries.id, contents.id))
      .where(and(lt(contents.id, firstIdAt(before)), endedBefore(before), notExists(liveLink)))
      .limit(limit)
      .for("update", { of: deliveries, skipLocked: true });
    await db.delete(contents).where(
      anyId(
        contents.id,
        rows.map(({ id }) => id),
      ),
    );
    return rows.length;
  });
}

function removeOldMessages(ctx: Context, before: number, limit: number): Promise<number> {
  return transact(ctx, async (tx) => {
    const old = and(endedBefore(before), isNull(deliveries.verificationId));
    const rows = await tx.db
      .select({ id: deliveries.id })
      .from(deliveries)
      .where(old)
      .limit(limit)
      .for("update", { skipLocked: true });
    await removeMessages(
      tx,
      rows.map(({ id }) => id),
    );
    return rows.length;
  });
}

/** A verification goes whole, once its last link has expired and each of its messages is old enough. */
function removeOldVerifications(ctx: Context, before: number, limit: number): Promise<number> {
  return transact(ctx, async (tx) => {
    const stillNeeded = tx.db
      .select({ id: deliveries.id })
      .from(links)
      .innerJoin(deliveries, eq(deliveries.id, links.messageId))
      .where(and(eq(links.verificationId, verifications.id), sql`not (${endedBefore(before)})`));
    const old = and(
      lt(verifications.id, firstIdAt(before)),
      lte(verifications.expiresAt, tx.clock.now()),
      notExists(stillNeeded),
    );
    const locked = await tx.db
      .select({ id: verifications.id })
      .from(verifications)
      .where(old)
      .limit(limit)
      .for("update", { skipLocked: true });
    // Asked again under the lock: a retry may have reopened a message without changing its verification's row.
    const rows = await tx.db
      .select({ id: verifications.id })
      .from(verifications)
      .where(
        and(
          anyId(
            verifications.id,
            locked.map(({ id }) => id),
          ),
          old,
        ),
      );
    await removeVerifications(
      tx,
      rows.map(({ id }) => id),
    );
    return rows.length;
  });
}

/** Removes what is past its time, in small batches. Suppressions and the audit log are never removed. */
export async function enforceRetention(ctx: Context, limits: PassLimits): Promise<Counts> {
  const { db, settings, clock } = ctx;
  const contentBefore = clock.now() - settings.retention.content;
  const recordsBefore = clock.now() - settings.retention.records;
  const prune = (key: Column, condition: SQL | undefined): Promise<number> =>
    inBatches(ctx, limits, BATCH, async (size) => {
      const some = sql`(select ${key} from ${key.table} where ${condition} limit ${size})`;
      return (await db.delete(key.table).where(inArray(key, some)).returning({ removed: sql`1` })).length;
    });
  return {
    contents: await inBatches(ctx, limits, BATCH, (size) => removeContent(ctx, contentBefore, size)),
    messages: await inBatches(ctx, limits, BATCH, (size) => removeOldMessages(ctx, recordsBefore, size)),
    verifications: await inBatches(ctx, limits, BATCH, (size) => removeOldVerifications(ctx, recordsBefore, size)),
    unmatchedEvents: await prune(events.keyHash, and(isNull(events.messageId), lt(events.receivedAt, contentBefore))),
    webhooks: await prune(webhooks.id, and(lt(webhooks.id, firstIdAt(contentBefore)), eq(webhooks.state, "delivered"))),
    nonces: await prune(webhookNonces.nonceHash, lt(webhookNonces.createdAt, recordsBefore)),
    bulkActions: await prune(
      bulkActions.id,
      and(lt(bulkActions.id, firstIdAt(contentBefore)), eq(bulkActions.state, "done")),
    ),
    // Resend's rules promise that a key is remembered for a day.
    answers: await prune(answers.keyHash, lt(answers.createdAt, Math.min(contentBefore, ctx.clock.now() - DAY))),
    selections: await prune(selections.id, lt(selections.id, firstIdAt(clock.now() - SELECTION_LIFETIME_MS))),
  };
}
