import { and, desc, eq, lt, type SQL } from "drizzle-orm";
import type { z } from "zod";
import { deliveries, messages } from "@/db/schema/messages";
import { type Context, report } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { presentMessage } from "@/lib/ledger/present";
import type { MessageView } from "@/lib/ledger/views";
import { section } from "@/lib/settings/fields";
import { filterCondition, filterFields } from "./filter";

export const messageQuery = section({ ...filterFields, ...pageQuery.shape });

/** The newest messages that meet a condition. */
export async function findMessages(ctx: Context, condition: SQL | undefined, limit: number): Promise<MessageView[]> {
  const rows = await ctx.db
    .select()
    .from(deliveries)
    .innerJoin(messages, eq(messages.id, deliveries.id))
    .where(condition)
    .orderBy(desc(deliveries.id))
    .limit(limit);
  return rows.map((row) => presentMessage(ctx, row.messages, row.deliveries));
}

export function listMessages(
  ctx: Context,
  { limit, cursor, ...filter }: z.output<typeof messageQuery>,
): Promise<Page<MessageView>> {
  return report(ctx, async (reading) => {
    const condition = and(filterCondition(reading, filter), cursor ? lt(deliveries.id, cursor) : undefined);
    return toPage(await findMessages(reading, condition, limit + 1), limit);
  });
}
