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
import { type Context, transact } from "../context";
import { SELECTION_LIFETIME_MS } from "../messages/selection";
import { type Counts, hasTime, type PassLimits, withRest } from "../pass";
import { removeContents, removeMessages, removeVerifications } from "./remove";

const BATCH = 500;
/** A backlog gets a fifth of one connection's time, which is many times what keeping up takes. */
const REST = 4;

/** Removes a batch, and gives its size. */
type Job = () => Promise<number>;
/** Removes a batch with ids above `after`, and gives those in order. */
type Removal = (ctx: Context, before: number, after: string) => Promise<string[]>;

const idsOf = (rows: readonly { id: string }[]): string[] => rows.map(({ id }) => id);

/** Age runs from a message's last change of state, so mail that was stuck for long is not removed as it goes out. */
const endedBefore = (time: number): SQL | undefined =>
  and(
    lt(deliveries.id, firstIdAt(time)),
    lt(deliveries.changedAt, time),
    // Guard: open mail is never removed.
    notInArray(deliveries.state, [...OPEN_STATES]),
    // A message and its copies go together.
    isNull(deliveries.copyOf),
    sql`(${deliveries.kind} is null or not exists (select from deliveries copy where copy.copy_of = ${deliveries.id}
      and (copy.changed_at >= ${at(time)} or ${anyText(sql`copy.state`, OPEN_STATES)})))`,
  );

// Each batch locks what it removes and skips what others hold, so a person's retry and retention never cross.

const removeContent: Removal = (ctx, before, after) =>
  transact(ctx, async (tx) => {
    const liveLink = tx.db
      .select()
      .from(links)
      .where(and(eq(links.messageId, deliveries.id), gt(links.expiresAt, tx.clock.now())));
    const rows = await tx.db
      .select({ id: deliveries.id })
      .from(contents)
      .innerJoin(deliveries, eq(deliveries.id, contents.id))
      .where(and(gt(contents.id, after), lt(contents.id, firstIdAt(before)), endedBefore(before), notExists(liveLink)))
      .orderBy(contents.id)
      .limit(BATCH)
      .for("update", { of: deliveries, skipLocked: true });
    await removeContents(tx, idsOf(rows));
    return idsOf(rows);
  });

const removeOldMessages: Removal = (ctx, before, after) =>
  transact(ctx, async (tx) => {
    const rows = await tx.db
      .select({ id: deliveries.id })
      .from(deliveries)
      .where(and(gt(deliveries.id, after), endedBefore(before), isNull(deliveries.verificationId)))
      .orderBy(deliveries.id)
      .limit(BATCH)
      .for("update", { skipLocked: true });
    await removeMessages(tx, idsOf(rows));
    return idsOf(rows);
  });

/** A verification goes whole, once its last link has expired and each of its messages is old enough. */
const removeOldVerifications: Removal = (ctx, before, after) =>
  transact(ctx, async (tx) => {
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
      .where(and(gt(verifications.id, after), old))
      .orderBy(verifications.id)
      .limit(BATCH)
      .for("update", { skipLocked: true });
    // Asked again under the lock: a retry may have reopened a message without changing its verification's row.
    const rows = await tx.db
      .select({ id: verifications.id })
      .from(verifications)
      .where(and(anyId(verifications.id, idsOf(locked)), old))
      .orderBy(verifications.id);
    await removeVerifications(tx, idsOf(rows));
    return idsOf(rows);
  });

/** A batch of each in turn, so that one backlog does not hold up the others. */
async function inTurns(ctx: Context, limits: PassLimits, jobs: Record<string, Job>): Promise<Counts> {
  const counts: Counts = Object.fromEntries(Object.keys(jobs).map((name) => [name, 0]));
  const turns = Object.entries(jobs);
  for (let turn = turns.shift(); turn && hasTime(ctx, limits); turn = turns.shift()) {
    const [name, job] = turn;
    const removed = await withRest(ctx, limits, REST, job);
    counts[name] = (counts[name] ?? 0) + removed;
    if (removed >= BATCH) turns.push(turn);
  }
  return counts;
}

/** Removes what is past its time, in small batches. Suppressions and the audit log are never removed. */
export function enforceRetention(ctx: Context, limits: PassLimits): Promise<Counts> {
  const { db, settings, clock } = ctx;
  const contentBefore = clock.now() - settings.retention.content;
  const recordsBefore = clock.now() - settings.retention.records;
  // Each batch starts where the last ended, and so does not pass again over the old mail that must stay.
  const walk = (remove: Removal, before: number): Job => {
    let after = firstIdAt(0);
    return async () => {
      const ids = await remove(ctx, before, after);
      after = ids.at(-1) ?? after;
      return ids.length;
    };
  };
  const prune =
    (key: Column, condition: SQL | undefined): Job =>
    async () => {
      const some = sql`(select ${key} from ${key.table} where ${condition} limit ${BATCH})`;
      return (await db.delete(key.table).where(inArray(key, some)).returning({ removed: sql`1` })).length;
    };
  return inTurns(ctx, limits, {
    contents: walk(removeContent, contentBefore),
    messages: walk(removeOldMessages, recordsBefore),
    verifications: walk(removeOldVerifications, recordsBefore),
    unmatchedEvents: prune(events.keyHash, and(isNull(events.messageId), lt(events.receivedAt, contentBefore))),
    webhooks: prune(webhooks.id, and(lt(webhooks.id, firstIdAt(contentBefore)), eq(webhooks.state, "delivered"))),
    nonces: prune(webhookNonces.nonceHash, lt(webhookNonces.createdAt, recordsBefore)),
    bulkActions: prune(
      bulkActions.id,
      and(lt(bulkActions.id, firstIdAt(contentBefore)), eq(bulkActions.state, "done")),
    ),
    // Resend's rules promise that a key is remembered for a day.
    answers: prune(answers.keyHash, lt(answers.createdAt, Math.min(contentBefore, ctx.clock.now() - DAY))),
    selections: prune(selections.id, lt(selections.id, firstIdAt(clock.now() - SELECTION_LIFETIME_MS))),
  });
}
