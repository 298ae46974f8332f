import { setImmediate } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { anyId, query } from "@/db/database";
import { assignments, insertRows, rowSet } from "@/db/rows";
import {
  bodies,
  contents,
  type DeliveryRow,
  deliveries,
  keyRepeats,
  type MessageRow,
  messages,
} from "@/db/schema/messages";
import { gatherer } from "@/lib/base/gather";
import { newId } from "@/lib/base/ids";
import type { Context } from "../context";
import { countMessages } from "../counts/totals";
import { isSuppressed, mailingIn } from "../suppressions/suppressed";

export interface NewCopy {
  message: MessageRow;
  delivery: DeliveryRow;
}

export interface NewMessage extends NewCopy {
  sealedContent: Buffer;
  /** The same object for the messages that share it. */
  body?: typeof bodies.$inferInsert;
  heading: Buffer;
}

type Inserted = { id: string; suppressed: boolean };

/**
 * One statement, so a single message needs no transaction around it. The unique index on the key decides between
 * simultaneous requests; taking keys in order keeps two overlapping batches from deadlocking.
 */
function insertNew({ db }: Context, batch: readonly NewMessage[]): Promise<Inserted[]> {
  const isNew = sql`where id in (select id from stored)`;
  return query(
    db,
    sql`with stored as (
          ${insertRows(
            messages,
            batch.map(({ message }) => message),
          )}
          order by key_hash, id on conflict (key_hash) do nothing returning id
        ), content as (
          ${insertRows(
            contents,
            batch.map(({ message, sealedContent, heading, body }) => ({
              id: message.id,
              sealed: sealedContent,
              heading,
              bodyId: body?.id,
            })),
          )} ${isNew}
        ), queued as (
          ${insertRows(
            deliveries,
            batch.map(({ delivery }) => delivery),
          )} ${isNew} returning id, address_hash, app, stream, secret
        ), counted as (${countMessages("queued")})
        select id, ${isSuppressed(mailingIn("queued"))} as suppressed from queued`,
  );
}

const gather = gatherer<NewMessage, Inserted[]>(Number.POSITIVE_INFINITY);

/** Single messages that arrive in one turn of the event loop share a statement, whose planning costs more than its rows. */
async function insertWithOthers(ctx: Context, single: NewMessage): Promise<Inserted[]> {
  const inserted = await gather(ctx.db, "", single, (close) => setImmediate().then(() => insertNew(ctx, close())));
  return inserted.filter(({ id }) => id === single.message.id);
}

/** Stores the messages whose keys are new, and gives those. */
export function insertMessages(ctx: Context, batch: readonly NewMessage[]): Promise<Inserted[]> {
  const single = batch.length === 1 && !ctx.inTransaction ? batch[0] : undefined;
  return single ? insertWithOthers(ctx, single) : insertNew(ctx, batch);
}

/** In the transaction that stored these messages. */
export async function insertBodies({ db }: Context, stored: readonly NewMessage[]): Promise<void> {
  for (const body of new Set(stored.flatMap((one) => one.body ?? []))) await db.insert(bodies).values(body);
}

/** In the transaction that stored their messages. */
export async function insertCopies({ db }: Context, copies: readonly NewCopy[]): Promise<Inserted[]> {
  if (copies.length === 0) return [];
  return query(
    db,
    sql`with stored as (${insertRows(
      messages,
      copies.map(({ message }) => message),
    )}), queued as (
          ${insertRows(
            deliveries,
            copies.map(({ delivery }) => delivery),
          )} returning id, address_hash, app, stream, secret
        ), counted as (${countMessages("queued")})
        select id, ${isSuppressed(mailingIn("queued"))} as suppressed from queued`,
  );
}

export interface Rerendered {
  id: string;
  sealed: Buffer;
  heading: Buffer;
  sender: Pick<DeliveryRow, "senderHash" | "senderDomain">;
  templateVersion: string | null;
  locale: string | null;
}

export async function saveRerendered({ db }: Context, rows: readonly Rerendered[]): Promise<void> {
  if (rows.length === 0) return;
  const sealed = rowSet(contents, ["id", "sealed", "heading"], rows, "next");
  await db.execute(
    sql`update ${contents} set sealed = next.sealed, heading = next.heading from ${sealed.source} where ${contents.id} = next.id`,
  );
  const versions = rowSet(messages, ["id", "templateVersion", "locale"], rows, "next");
  await db.execute(
    sql`update ${messages} set ${assignments(messages, ["templateVersion", "locale"], "next")} from ${versions.source} where ${messages.id} = next.id`,
  );
}

/** Takes the keys from locked messages that were cancelled, so that others may have them. A repeat still finds each. */
export async function releaseKeys({ db }: Context, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await db
    .update(messages)
    .set({ formerKeyHash: sql`key_hash`, keyHash: sql`id::text`, contentHash: sql`id::text` })
    .where(anyId(messages.id, ids));
}

/** Counts requests that came again, for the duplicate-keys page. No differing fields is a replay. */
export async function countRepeats(
  { db, clock }: Context,
  repeats: readonly { messageId: string; fields: string[] }[],
): Promise<void> {
  if (repeats.length === 0) return;
  const now = clock.now();
  await db.insert(keyRepeats).values(
    repeats.map((repeat) => ({
      ...repeat,
      id: newId(now),
      createdAt: now,
      kind: repeat.fields.length > 0 ? ("conflict" as const) : ("replay" as const),
    })),
  );
}
