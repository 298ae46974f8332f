import { and, desc, eq, isNotNull, isNull, lt, type SQL, sql } from "drizzle-orm";
import type { z } from "zod";
import { anyId, query } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { firstIdAt } from "@/lib/base/ids";
import { flagInput } from "@/lib/base/parse";
import { visibleIn } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { fromRows, inSpan, LAST_ID, type Span } from "@/lib/ledger/counts/periods";
import { presentMessages, readMessages } from "@/lib/ledger/messages/present";
import type { MessageView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { section } from "@/lib/settings/fields";
import { filterCondition, filterFields } from "./filter";
import { spansWithMatches } from "./narrow";

export const messageQuery = section({
  ...filterFields,
  ...pageQuery.shape,
  perAddress: flagInput
    .optional()
    .describe("Gives each address that matches an item of its own, under its own id, as the signals count them."),
});

/** The newest messages that meet a condition. */
export async function findMessages(ctx: Context, condition: SQL | undefined, limit: number): Promise<MessageView[]> {
  const rows = await ctx.db
    .select()
    .from(deliveries)
    .innerJoin(messages, eq(messages.id, deliveries.id))
    .where(and(condition, visibleIn(ctx, deliveries.app)))
    .orderBy(desc(deliveries.id))
    .limit(limit);
  return presentMessages(ctx, rows);
}

/** The newest messages of which the recipient or any copy meets a condition. */
async function findByAnyAddress(
  ctx: Context,
  condition: SQL | undefined,
  before: string | undefined,
  limit: number,
): Promise<MessageView[]> {
  const [direct, copies] = await Promise.all([
    findMessages(ctx, and(condition, isNull(deliveries.copyOf), before ? lt(deliveries.id, before) : undefined), limit),
    ctx.db
      .selectDistinct({ id: sql<string>`${deliveries.copyOf}` })
      .from(deliveries)
      .where(and(condition, before ? lt(deliveries.copyOf, before) : isNotNull(deliveries.copyOf)))
      .orderBy(desc(deliveries.copyOf))
      .limit(limit),
  ]);
  const missing = copies.map(({ id }) => id).filter((id) => !direct.some((message) => message.id === id));
  const found = [...direct, ...(await readMessages(ctx, missing)).values()];
  return found.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, limit);
}

/** The same, or the addresses themselves, looking only in these spans and stopping at the limit. A copy has its message's time. */
async function findInSpans(
  ctx: Context,
  spans: readonly Span[],
  condition: SQL | undefined,
  before: string | undefined,
  limit: number,
  perAddress: boolean,
): Promise<MessageView[]> {
  const newest = (id: SQL, more?: SQL): SQL =>
    sql`(select distinct ${id} as id from deliveries
      where ${and(inSpan(id), sql`${id} < ${before ?? LAST_ID}::uuid`, condition, more)} order by 1 desc limit ${limit})`;
  const inOne = perAddress
    ? newest(sql`deliveries.id`)
    : sql`${newest(sql`deliveries.id`, isNull(deliveries.copyOf))} union ${newest(sql`copy_of`)} order by 1 desc`;
  const reachable = spans.filter(({ from }) => !before || firstIdAt(from) < before.toLowerCase());
  const rows = await query<{ id: string }>(
    ctx.db,
    sql`select id from ${fromRows(reachable.toReversed(), inOne)} found limit ${limit}`,
  );
  const ids = rows.map(({ id }) => id);
  return findMessages(ctx, anyId(deliveries.id, ids), limit);
}

export function listMessages(
  ctx: Context,
  { limit, cursor, perAddress = false, ...filter }: z.output<typeof messageQuery>,
): Promise<Page<MessageView>> {
  return report(ctx, async (reading) => {
    const condition = filterCondition(reading, filter);
    const spans = await spansWithMatches(reading, filter);
    const found = spans
      ? await findInSpans(reading, spans, condition, cursor, limit + 1, perAddress)
      : perAddress
        ? await findMessages(reading, and(condition, cursor ? lt(deliveries.id, cursor) : undefined), limit + 1)
        : await findByAnyAddress(reading, condition, cursor, limit + 1);
    return toPage(found, limit);
  });
}
