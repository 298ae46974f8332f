import { and, eq, type SQL, sql } from "drizzle-orm";
import { array, json } from "@/db/database";
import { type ReceiptRow, receipts } from "@/db/schema/evidence";
import { URGENCY } from "@/lib/policy/polling";
import type { Context } from "./context";

export interface NewReceipt {
  provider: string;
  providerMessageId: string;
  messageId: string;
  round: number;
  acceptedAt: number;
  isVerification: boolean;
}

/**
 * For a WITH: remembers providers' ids, and wakes any event that came before its id was known. `source` selects
 * the columns of `given`.
 */
export function storeReceipts({ providers }: Context, source: SQL): SQL {
  const polled = [...providers.values()].filter(({ eventsOf }) => eventsOf).map(({ name }) => name);
  return sql`given (provider_message_id, provider, message_id, round, accepted_at, is_verification) as (
      ${source}
    ), stored as (
      insert into receipts (provider_message_id, provider, message_id, round, accepted_at, urgency, check_at)
      select provider_message_id, provider, message_id, round, accepted_at,
        case when is_verification then ${URGENCY.newVerification}::int else ${URGENCY.unsettled} end,
        case when provider = any(${array(polled, "text")}) then accepted_at end
      from given on conflict do nothing
    ), woken as (
      update events set pending = true
      where message_id is null and not pending and provider_message_id = any(array(select provider_message_id from given))
    )`;
}

export async function writeReceipts(ctx: Context, given: readonly NewReceipt[]): Promise<void> {
  if (given.length === 0) return;
  const source = sql`select "providerMessageId", provider, "messageId", round, to_timestamp(trunc("acceptedAt") / 1000), "isVerification"
    from json_to_recordset(${json(given)}) as
      ("providerMessageId" text, provider text, "messageId" uuid, round int, "acceptedAt" float8, "isVerification" boolean)`;
  await ctx.db.execute(sql`with ${storeReceipts(ctx, source)} select`);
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
