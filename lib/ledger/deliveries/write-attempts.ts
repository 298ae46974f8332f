import { and, isNull, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { assignments, insertRows, rowSet } from "@/db/rows";
import { type AttemptRow, attempts } from "@/db/schema/attempts";
import type { Context } from "../context";

export async function insertAttempts({ db }: Context, rows: readonly (typeof attempts.$inferInsert)[]): Promise<void> {
  await db.execute(insertRows(attempts, rows));
}

const REPLY_FIELDS = ["finishedAt", "outcome", "scope", "status", "body", "providerRequestId", "waitMs"] as const;

export type ReplyRow = Pick<AttemptRow, "messageId" | "number" | (typeof REPLY_FIELDS)[number]> &
  Partial<Pick<AttemptRow, "delayMs" | "delayReason">>;

/** Completes attempts. A late reply chooses no delay, and leaves the one that was chosen when its lease expired. */
export async function writeReplies({ db }: Context, rows: readonly ReplyRow[]): Promise<void> {
  if (rows.length === 0) return;
  const { source } = rowSet(
    attempts,
    ["messageId", "number", ...REPLY_FIELDS, "delayMs", "delayReason"],
    rows,
    "reply",
  );
  // A limit that the planner cannot read makes it expect few rows, and so use the key even while the table is small.
  await db.execute(sql`update attempts set ${assignments(attempts, REPLY_FIELDS, "reply")},
      delay_ms = coalesce(reply.delay_ms, attempts.delay_ms), delay_reason = coalesce(reply.delay_reason, attempts.delay_reason)
    from (select * from ${source} limit (select ${rows.length}::int)) reply
    where attempts.message_id = reply.message_id and attempts.number = reply.number`);
}

/** The attempts of these messages that no reply and no expired lease has ended yet. */
export async function unendedAttempts(
  { db }: Context,
  messageIds: readonly string[],
): Promise<Pick<AttemptRow, "messageId" | "number">[]> {
  if (messageIds.length === 0) return [];
  return db
    .select({ messageId: attempts.messageId, number: attempts.number })
    .from(attempts)
    .where(and(anyId(attempts.messageId, messageIds), isNull(attempts.finishedAt)));
}
