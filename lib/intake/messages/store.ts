import { sql } from "drizzle-orm";
import { array } from "@/db/database";
import type { DeliveryRow } from "@/db/schema/messages";
import type { Problem } from "@/lib/base/errors";
import { type Context, transact } from "@/lib/ledger/context";
import { advance } from "@/lib/ledger/deliveries/advance";
import { insertBodies, insertCopies, insertMessages, releaseKeys } from "@/lib/ledger/messages/write-messages";
import { pastTheirCaps } from "./caps";
import { collapse, withSequences } from "./collapse";
import { lockReplaceable } from "./keys";
import type { Prepared } from "./prepare";

export interface Stored {
  /** The new messages' states, by id. */
  stored: Map<string, DeliveryRow>;
  /** Those that are past their cap. */
  refused: Map<Prepared, Problem>;
}

async function insert(ctx: Context, batch: readonly Prepared[]): Promise<Stored["stored"]> {
  if (batch.length === 0) return new Map();
  const inserted = await insertMessages(ctx, batch);
  const fresh = new Set(inserted.map(({ id }) => id));
  const stored = batch.filter(({ message }) => fresh.has(message.id));
  await insertBodies(ctx, stored);
  const copies = await insertCopies(
    ctx,
    stored.flatMap((prepared) => prepared.copies),
  );
  // Only so that the answer can say so. The claim checks again, and stops the mail if this never runs.
  const suspect = [...inserted, ...copies]
    .filter((row) => row.suppressed || ctx.settings.recipients)
    .map(({ id }) => id);
  const steps = [
    ...(await advance(ctx, suspect, (_, bars) => ({ kind: "check", ...bars }))),
    ...(await collapse(ctx, stored)),
  ];
  const latest = [
    ...stored.map(({ delivery }) => delivery),
    ...steps.map(({ after }) => after).filter(({ id }) => fresh.has(id)),
  ];
  return new Map(latest.map((delivery) => [delivery.id, delivery]));
}

/**
 * Two intakes under one cap, or of one collapse group, must see each other. They share 64 locks, so that a large batch
 * cannot exhaust the lock table, and take them in one round and in order, so that none waits for another in a circle.
 */
async function lockGroups({ db }: Context, groups: readonly string[]): Promise<void> {
  await db.execute(sql`select pg_advisory_xact_lock(hashtext('intake'), slot)
    from (select distinct hashtext(name) & 63 as slot from unnest(${array(groups, "text")}) as name order by slot) as slots`);
}

/** Stores the messages whose keys are free, within their caps. */
export async function storeMessages(ctx: Context, batch: readonly Prepared[]): Promise<Stored> {
  const groups = batch.flatMap(({ message, delivery }) => [message.capHash ?? [], delivery.collapseHash ?? []].flat());
  const isPlain =
    groups.length === 0 && batch.every(({ copies, body, replaces }) => copies.length === 0 && !body && !replaces);
  if (isPlain) return { stored: await insert(ctx, batch), refused: new Map() };
  return transact(ctx, async (tx) => {
    await lockGroups(tx, groups);
    const replaceable = await lockReplaceable(
      tx,
      batch.flatMap(({ replaces }) => replaces ?? []),
    );
    const free = batch.filter(({ replaces }) => !replaces || replaceable.has(replaces));
    const refused = await pastTheirCaps(tx, free);
    const taken = free.filter((prepared) => !refused.has(prepared));
    await releaseKeys(
      tx,
      taken.flatMap(({ replaces }) => replaces ?? []),
    );
    return { stored: await insert(tx, await withSequences(tx, taken)), refused };
  });
}
