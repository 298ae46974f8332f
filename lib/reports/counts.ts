import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { filterCondition, filterFields, type MessageFilter } from "@/lib/intake/messages/filter";
import { sharesByState } from "@/lib/intake/messages/narrow";
import { type Context, report } from "@/lib/ledger/context";
import { MESSAGE_ID } from "@/lib/ledger/copies";
import { fromRows, inSpan } from "@/lib/ledger/periods";
import { MESSAGE_STATES } from "@/lib/policy/vocabulary";
import { section } from "@/lib/settings/fields";

/** Counting a million delivered messages would tell nobody anything, and would take the longest. */
const COUNT_LIMIT = 10_000;

export const countsQuery = section(filterFields);

export const countsView = z.object({
  byState: z.record(z.enum(MESSAGE_STATES), z.int()).describe("Messages that match the filter."),
  limit: z.int().describe("Counting stops here, so a count this high means at least that many."),
});
export type Counts = z.output<typeof countsView>;

export function countMessages(ctx: Context, filter: MessageFilter): Promise<Counts> {
  return report(ctx, async (read) => {
    const matches = filterCondition(read, filter);
    const shares = await sharesByState(read, filter);
    const columns = MESSAGE_STATES.map((state) => {
      const { counted = 0, spans } = shares?.(state) ?? {};
      const where = and(eq(deliveries.state, state), matches, spans && inSpan(deliveries.id));
      const rest = Math.max(0, COUNT_LIMIT - counted);
      const rows = sql`select ${MESSAGE_ID} as id from deliveries where ${where} limit ${rest}`;
      return sql`(select ${COUNT_LIMIT - rest} + count(distinct id)::int from (
        ${spans ? sql`select id from ${fromRows(spans, rows)} found limit ${rest}` : rows}
      ) found) as ${sql.identifier(state)}`;
    });
    const [byState] = await query(read.db, sql`select ${sql.join(columns, sql`, `)}`);
    return countsView.parse({ byState, limit: COUNT_LIMIT });
  });
}
