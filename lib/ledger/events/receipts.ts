import { and, eq, gt, lte, sql } from "drizzle-orm";
import { anyText } from "@/db/database";
import { insertRows } from "@/db/rows";
import { type ReceiptRow, receipts } from "@/db/schema/evidence";
import { URGENCY } from "@/lib/policy/polling";
import type { Context } from "../context";

export interface NewReceipt {
  provider: string;
  providerMessageId: string;
  messageId: string;
  round: number;
  acceptedAt: number;
  isVerification: boolean;
}

/** Remembers providers' ids, and wakes any event that came before its id was known. */
export async function writeReceipts({ db, providers }: Context, given: readonly NewReceipt[]): Promise<void> {
  if (given.length === 0) return;
  const rows = given.map(({ isVerification, ...receipt }) => ({
    ...receipt,
    urgency: isVerification ? URGENCY.newVerification : URGENCY.unsettled,
    checkAt: providers.get(receipt.provider)?.eventsOf ? receipt.acceptedAt : null,
  }));
  const ids = given.map(({ providerMessageId }) => providerMessageId);
  await db.execute(sql`with stored as (${insertRows(receipts, rows)} on conflict do nothing)
    update events set pending = true where message_id is null and not pending and ${anyText(sql`provider_message_id`, ids)}`);
}

export async function rescheduleReceipt(
  { db }: Context,
  { provider, providerMessageId }: ReceiptRow,
  next: Pick<ReceiptRow, "urgency" | "checkAt">,
): Promise<void> {
  await db
    .update(receipts)
    .set(next)
    .where(and(eq(receipts.providerMessageId, providerMessageId), eq(receipts.provider, provider)));
}

/** Leaves the mail that is due to be asked about until it is this old. */
export async function putOffReceipts({ db, clock }: Context, provider: string, ageMs: number): Promise<void> {
  const now = clock.now();
  await db
    .update(receipts)
    .set({ checkAt: sql`accepted_at + ${ageMs} * interval '1 millisecond'` })
    .where(and(eq(receipts.provider, provider), lte(receipts.checkAt, now), gt(receipts.acceptedAt, now - ageMs)));
}
