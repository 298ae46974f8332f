import { setImmediate } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { type Db, query } from "@/db/database";
import { insertRows } from "@/db/rows";
import { contents, type DeliveryRow, deliveries, messages } from "@/db/schema/messages";
import { advance } from "@/lib/ledger/advance";
import { type Context, transact } from "@/lib/ledger/context";
import { isSuppressed } from "@/lib/ledger/suppressed";
import { collapse, lockCollapseGroups } from "./collapse";
import type { Prepared } from "./prepare";

type Inserted = { id: string; suppressed: boolean };

/**
 * One statement, so a single message needs no transaction around it. The unique index on the key decides between
 * simultaneous requests; taking keys in order keeps two overlapping batches from deadlocking.
 */
function insertNew({ db }: Context, batch: readonly Prepared[]): Promise<Inserted[]> {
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
            batch.map(({ message, sealedContent }) => ({ id: message.id, sealed: sealedContent })),
          )} ${isNew}
        ), queued as (
          ${insertRows(
            deliveries,
            batch.map(({ delivery }) => delivery),
          )} ${isNew} returning id, address_hash, stream
        )
        select id, ${isSuppressed(sql`queued.address_hash`, sql`queued.stream`)} as suppressed from queued`,
  );
}

const gathering = new WeakMap<Db, { members: Prepared[]; inserted: Promise<Inserted[]> }>();

/** Single messages that arrive in one turn of the event loop share a statement, whose planning costs more than its rows. */
async function insertWithOthers(ctx: Context, prepared: Prepared): Promise<Inserted[]> {
  let group = gathering.get(ctx.db);
  if (!group) {
    const members: Prepared[] = [];
    const inserted = setImmediate().then(() => {
      gathering.delete(ctx.db);
      return insertNew(ctx, members);
    });
    group = { members, inserted };
    gathering.set(ctx.db, group);
  }
  group.members.push(prepared);
  return (await group.inserted).filter(({ id }) => id === prepared.message.id);
}

async function store(ctx: Context, batch: readonly Prepared[]): Promise<Map<string, DeliveryRow>> {
  const alone = batch.length === 1 && !ctx.inTransaction ? batch[0] : undefined;
  const inserted = await (alone ? insertWithOthers(ctx, alone) : insertNew(ctx, batch));
  const fresh = new Set(inserted.map(({ id }) => id));
  const stored = batch.filter(({ message }) => fresh.has(message.id));
  // Only so that the answer can say so. The claim checks again, and stops the mail if this never runs.
  const suppressed = inserted.filter((row) => row.suppressed).map(({ id }) => id);
  const steps = [
    ...(await advance(ctx, suppressed, () => ({ kind: "check", suppressed: true }))),
    ...(await collapse(
      ctx,
      stored.map(({ message }) => message),
    )),
  ];
  const latest = [
    ...stored.map(({ delivery }) => delivery),
    ...steps.map(({ after }) => after).filter(({ id }) => fresh.has(id)),
  ];
  return new Map(latest.map((delivery) => [delivery.id, delivery]));
}

/** Stores the messages whose keys are new, and gives their states by id. */
export async function storeMessages(ctx: Context, batch: readonly Prepared[]): Promise<Map<string, DeliveryRow>> {
  if (batch.length === 0) return new Map();
  const groups = batch.flatMap(({ message }) => message.collapseHash ?? []);
  if (groups.length === 0) return store(ctx, batch);
  return transact(ctx, async (tx) => {
    await lockCollapseGroups(tx, groups);
    return store(tx, batch);
  });
}
