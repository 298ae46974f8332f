import { sql } from "drizzle-orm";
import { json, query } from "@/db/database";
import type { Reply } from "@/lib/providers/provider";
import type { Context } from "./context";
import { hasCopies } from "./copies";
import type { Leased } from "./lease";
import { storeReceipts } from "./receipts";
import type { Tally } from "./totals";
import { subscribersOf } from "./write-webhooks";

export interface Answered {
  delivery: Leased;
  provider: string;
  reply: Reply;
  finishedAt: number;
}

/** Nothing follows from it beyond the message's own record: no other row moves, no content goes and no app is told. */
export const isPlainAcceptance = (ctx: Context, { reply, delivery }: Answered): boolean =>
  reply.outcome === "accepted" &&
  delivery.verificationId === null &&
  !delivery.secret &&
  !hasCopies(delivery) &&
  subscribersOf(ctx, { type: "message.accepted", app: delivery.app, stream: delivery.stream }).length === 0;

/** Apart from the statement, which V8 would otherwise compile with this loop. */
export function countAcceptances(accepted: readonly Answered[], tally: Tally): void {
  for (const { delivery, provider, finishedAt } of accepted) {
    tally.addAttempt(delivery.stream, provider, "accepted");
    tally.addAcceptance(delivery, finishedAt);
  }
}

/**
 * Records plain acceptances in one statement, and gives back those whose message has changed since its claim.
 *
 * This is nearly all of a backlog's work. It must write what `transition` and `apply` would, and its test compares them.
 * A limit that the planner cannot read makes it expect few rows, and so use the keys even while the tables are small.
 */
export async function writeAcceptances<One extends Answered>(ctx: Context, given: readonly One[]): Promise<One[]> {
  if (given.length === 0) return [];
  const replies = given.map(({ delivery, reply, finishedAt }) => ({
    id: delivery.id,
    version: delivery.version,
    ms: Math.trunc(finishedAt),
    status: reply.status,
    body: reply.body,
    request: reply.requestId,
    receipt: reply.providerMessageId,
  }));
  const changed = await query<{ id: string }>(
    ctx.db,
    sql`with reply as materialized (
          select *, to_timestamp(ms / 1000) as at from json_to_recordset(${json(replies)})
            as (id uuid, version int, ms float8, status int, body text, request text, receipt text)
          order by id limit (select ${given.length}::int)
        ), accepted as (
          update deliveries set
            state = 'accepted', evidence = 'accepted', due_at = null, provider_message_id = receipt,
            version = reply.version + 1, changed_at = at, reason = null, status_class = null, unsent_since = null,
            not_before = null, close_after = null, in_doubt = false, may_repeat = false
          from reply
          where deliveries.id = reply.id and deliveries.version = reply.version and evidence is null and provider_message_id is null
          returning reply.*, attempt_count, round, provider
        ), ended as (
          update attempts set finished_at = at, outcome = 'accepted', status = reply.status, body = reply.body,
            provider_request_id = request
          from accepted reply where message_id = id and number = attempt_count
        ), ${storeReceipts(ctx, sql`select receipt, provider, id, round, at, false from accepted where receipt is not null`)}
        select id from reply except select id from accepted`,
  );
  const missed = new Set(changed.map(({ id }) => id));
  return given.filter(({ delivery }) => missed.has(delivery.id));
}
