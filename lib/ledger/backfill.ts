import { isNull, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { assignments, rowSet } from "@/db/rows";
import { type DeliveryRow, deliveries, type Envelope, type MessageRow, messages } from "@/db/schema/messages";
import { foldId } from "@/lib/base/fold";
import { type Context, transact } from "./context";
import { type Counts, inBatches, type PassLimits } from "./pass";

const BATCH = 500;

/** What intake has worked out from the envelope since 0.1.0. Add a field here, and older messages get it too. */
export function derivedFrom({ vault }: Context, { to, accountId, reference }: Envelope) {
  const folded = (kind: "account" | "reference", text: string | null): string | null =>
    text === null || foldId(text) === text ? null : vault.hash(kind, foldId(text));
  return {
    message: {
      foldedAccountHash: folded("account", accountId),
      foldedReferenceHash: folded("reference", reference),
    } satisfies Partial<MessageRow>,
    delivery: { domain: to.slice(to.lastIndexOf("@") + 1) } satisfies Partial<DeliveryRow>,
  };
}

/** Leaves the version alone: nothing that a person saw has changed. */
async function fill(
  { db }: Context,
  table: typeof messages | typeof deliveries,
  rows: { id: string }[],
): Promise<void> {
  const target = table as typeof deliveries;
  const fields = Object.keys(rows[0] ?? {}).filter((field) => field !== "id") as (keyof DeliveryRow)[];
  if (fields.length === 0) return;
  const { source } = rowSet(target, ["id", ...fields], rows as DeliveryRow[], "next");
  await db.execute(
    sql`update ${table} set ${assignments(target, fields, "next")} from ${source} where ${table.id} = next.id`,
  );
}

async function fillBatch(tx: Context, size: number): Promise<number> {
  const unfilled = await tx.db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(isNull(deliveries.domain))
    // The newest first, since those are what people look at.
    .orderBy(sql`${deliveries.id} desc`)
    .limit(size)
    .for("update", { skipLocked: true });
  if (unfilled.length === 0) return 0;
  const ids = unfilled.map(({ id }) => id);
  const stored = await tx.db
    .select({ id: messages.id, envelope: messages.envelope })
    .from(messages)
    .where(anyId(messages.id, ids));
  const derived = stored.map(({ id, envelope }) => ({ id, ...derivedFrom(tx, tx.vault.open(envelope)) }));
  await fill(
    tx,
    messages,
    derived.map(({ id, message }) => ({ id, ...message })),
  );
  await fill(
    tx,
    deliveries,
    derived.map(({ id, delivery }) => ({ id, ...delivery })),
  );
  return derived.length;
}

/**
 * Completes the messages that 0.1.0 took in. A missing domain marks them, so the pass needs no record of its place,
 * and finds what a 0.1.0 server adds during an upgrade. It is not a migration, because envelopes are sealed.
 */
export async function backfill(ctx: Context, limits: PassLimits): Promise<Counts> {
  return { messages: await inBatches(ctx, limits, BATCH, (size) => transact(ctx, (tx) => fillBatch(tx, size))) };
}
