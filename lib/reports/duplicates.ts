import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId, at, query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { findMessages } from "@/lib/intake/messages/list";
import { type Context, report } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { messageView } from "@/lib/ledger/views";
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

/** The rows of one kind, as `(id, message_id, original_id, fields, happened_at)`. The signal, its chart and its list all read this. */
export function duplicatesSince(kind: DuplicateKind, since: number): SQL {
  if (kind === "possible") {
    // It counts from when the copy left, or was queued, however old its message is.
    return sql`(select id, id as message_id, null::uuid as original_id, '{}'::text[] as fields, happened_at
      from deliveries, lateral (
        select case when state = 'pending_delivery' then changed_at else max(started_at) end as happened_at
        from attempts where message_id = deliveries.id
      ) copy where possible_duplicate and changed_at >= ${at(since)} and happened_at >= ${at(since)})`;
  }
  if (kind === "suspected") {
    // Sorting integers is the quickest way to the few contents that may repeat. Only their rows are compared in full.
    const inWindow = sql`from messages where ${madeSince(ID, since)}`;
    return sql`(select id, id as message_id, original_id, '{}'::text[] as fields, created_at as happened_at from (
        select id, created_at, first_value(id) over (partition by content_hash order by id) as original_id
        ${inWindow} and (hashtext(content_hash) in (
          select code from (select hashtext(content_hash) as code ${inWindow} order by 1) sorted group by code having count(*) > 1
        )) is true
      ) copies where id <> original_id)`;
  }
  return sql`(select id, message_id, null::uuid as original_id, fields, created_at as happened_at
    from key_repeats where kind = ${kind === "replays" ? "replay" : "conflict"} and ${madeSince(ID, since)})`;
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
    const found = await query<Found>(
      read.db,
      sql`select found.id, message_id as "messageId", original_id as "originalId", fields,
          ${epochMs(sql`happened_at`)} as "createdAt"
        from ${duplicatesSince(kind, ctx.clock.now() - window)} found
        ${cursor ? sql`where found.id < ${cursor}::uuid` : sql``} order by found.id desc limit ${limit + 1}`,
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
