import type { DeliveryRow } from "@/db/schema/messages";
import { checkAddresses } from "@/lib/ledger/advance";
import { type Context, transact } from "@/lib/ledger/context";
import { insertCopies, insertMessages } from "@/lib/ledger/write-messages";
import { collapse, lockGroups } from "./collapse";
import type { Prepared } from "./prepare";

async function store(ctx: Context, batch: readonly Prepared[]): Promise<Map<string, DeliveryRow>> {
  const inserted = await insertMessages(ctx, batch);
  const fresh = new Set(inserted.map(({ id }) => id));
  const stored = batch.filter(({ message }) => fresh.has(message.id));
  const copies = await insertCopies(
    ctx,
    stored.flatMap((prepared) => prepared.copies),
  );
  // Only so that the answer can say so. The claim checks again, and stops the mail if this never runs.
  const suspect = [...inserted, ...copies]
    .filter((row) => row.suppressed || ctx.settings.recipients)
    .map(({ id }) => id);
  const steps = [
    ...(await checkAddresses(ctx, suspect)),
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
  if (groups.length === 0 && batch.every(({ copies }) => copies.length === 0)) return store(ctx, batch);
  return transact(ctx, async (tx) => {
    await lockGroups(tx, groups);
    return store(tx, batch);
  });
}
