import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId, at, query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import { findMessages } from "@/lib/intake/messages/list";
import { type Context, report } from "@/lib/ledger/context";
import { type Cover, LAST_ID } from "@/lib/ledger/counts/periods";
import { messageView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { tallyIn } from "./tallies";
import { epochMs, madeSince, windowQuery } from "./window";

export const DUPLICATE_KINDS = ["replays", "conflicts", "suspected", "possible"] as const;
export type DuplicateKind = (typeof DUPLICATE_KINDS)[number];

export const duplicatesQuery = pageQuery.extend({ ...windowQuery.shape, kind: z.enum(DUPLICATE_KINDS) });

export const duplicateView = z
  .object({
    id: z.uuid(),
    createdAt: z.iso.datetime(),
    message: messageView,
    fields: z.array(z.string()).describe("For a conflict, the names of the fields that differ."),
    original: messageView.nullable().describe("For a suspected duplicate, the first message with that content."),
  })
  .meta({ id: "Duplicate" });
export type DuplicateView = z.output<typeof duplicateView>;

const ID = sql`id`;
const REPEAT_KINDS = { replays: "replay", conflicts: "conflict" };

export const FIRST_UNCOMPARED = sql`coalesce((select first_id from uncompared order by 1 limit 1), ${LAST_ID}::uuid)`;

/** What `content_repeats` should hold for these messages. */
export const repeatsAmong = (messages: SQL): SQL =>
  sql`select id, created_at, previous_id from messages later, lateral (
      select id as previous_id from messages where content_hash = later.content_hash and id < later.id order by id desc limit 1
    ) previous where ${messages}`;

/** The rows of one kind, as `(id, message_id, fields, happened_at)`. The signal, its chart and its list all read this. */
export function duplicatesSince(kind: DuplicateKind, since: number): SQL {
  if (kind === "possible") {
    // It counts from when the copy left, or was queued, however old its message is.
    return sql`(select id, id as message_id, '{}'::text[] as fields, happened_at
      from deliveries, lateral (
        select case when state = 'pending_delivery' then changed_at else max(started_at) end as happened_at
        from attempts where message_id = deliveries.id
      ) copy where possible_duplicate and changed_at >= ${at(since)} and happened_at >= ${at(since)})`;
  }
  if (kind === "suspected") {
    const first = sql`${firstIdAt(since)}::uuid`;
    return sql`(select id, id as message_id, '{}'::text[] as fields, created_at as happened_at from (
        select * from content_repeats where id >= ${first} and id < ${FIRST_UNCOMPARED}
        union all ${repeatsAmong(sql`id >= greatest(${first}, ${FIRST_UNCOMPARED})`)}
      ) repeats where previous_id >= ${first})`;
  }
  return sql`(select id, message_id, fields, created_at as happened_at
    from key_repeats where kind = ${REPEAT_KINDS[kind]} and ${madeSince(ID, since)})`;
}

/** The same as `(at, count)`. */
export function duplicatesIn(kind: DuplicateKind, cover: Cover): SQL {
  return kind === "replays" || kind === "conflicts"
    ? sql`(select at, count from ${tallyIn("key-repeats", cover)} tally where series = ${REPEAT_KINDS[kind]})`
    : sql`(select round(date_part('epoch', happened_at) * 1000) as at, 1 as count from ${duplicatesSince(kind, cover.since)} found)`;
}

interface Found {
  id: string;
  createdAt: number;
  messageId: string;
  originalId: string | null;
  fields: string[];
}

export function listDuplicates(
  ctx: Context,
  { kind, window, cursor, limit }: z.output<typeof duplicatesQuery>,
): Promise<Page<DuplicateView>> {
  return report(ctx, async (read) => {
    const since = ctx.clock.now() - window;
    const original = sql`(select id from messages where ${madeSince(ID, since)}
      and content_hash = (select content_hash from messages where id = found.id) order by content_hash, id limit 1)`;
    const found = await query<Found>(
      read.db,
      sql`select id, message_id as "messageId", ${kind === "suspected" ? original : sql`null`} as "originalId", fields,
          ${epochMs(sql`happened_at`)} as "createdAt"
        from (select * from ${duplicatesSince(kind, since)} found
          ${cursor ? sql`where id < ${cursor}::uuid` : sql``} order by id desc limit ${limit + 1}) found order by id desc`,
    );
    const ids = found.flatMap(({ messageId, originalId }) => [messageId, originalId ?? messageId]);
    const views = new Map(
      (await findMessages(read, anyId(deliveries.id, ids), ids.length)).map((view) => [view.id, view]),
    );
    const items = found.flatMap(({ id, createdAt, messageId, originalId, fields }) => {
      const message = views.get(messageId);
      return message
        ? { id, createdAt: iso(createdAt), message, fields, original: views.get(originalId ?? "") ?? null }
        : [];
    });
    return toPage(items, limit);
  });
}
