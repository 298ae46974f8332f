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

const perState = z.record(z.enum(MESSAGE_STATES), z.int());

export const countsView = z.object({
  total: z.int().describe("Messages that match the filter, as GET /messages lists them."),
  byState: perState.describe("The same by state. One with copies counts in the state of each address that matches."),
  addressesByState: perState.describe("Their addresses that match, which is what signals and domains count."),
  limit: z.int().describe("A state's counting stops at this many addresses, and then there may be more."),
});
export type Counts = z.output<typeof countsView>;

export function countMessages(ctx: Context, filter: MessageFilter): Promise<Counts> {
  return report(ctx, async (read) => {
    const matches = filterCondition(read, filter);
    const shares = await sharesByState(read, filter);
    const parts = MESSAGE_STATES.map((state) => {
      const { counted = 0, spans } = shares?.(state) ?? {};
      const where = and(eq(deliveries.state, state), matches, spans && inSpan(deliveries.id));
      const rest = Math.max(0, COUNT_LIMIT - counted);
      const rows = sql`select state, ${MESSAGE_ID} as id from deliveries where ${where} limit ${rest}`;
      return {
        state,
        // None of these has copies.
        stored: Math.min(counted, COUNT_LIMIT),
        rows: sql`(${spans ? sql`select state, id from ${fromRows(spans, rows)} found limit ${rest}` : rows})`,
      };
    });
    const found = await query<{ state: string | null; messages: number; addresses: number }>(
      read.db,
      sql`select state, count(distinct id)::int as messages, count(*)::int as addresses
        from (${sql.join(
          parts.map(({ rows }) => rows),
          sql` union all `,
        )}) found group by rollup (state)`,
    );
    const foundIn = (state: string | null) => found.find((row) => row.state === state) ?? { messages: 0, addresses: 0 };
    const byState = (unit: "messages" | "addresses") =>
      Object.fromEntries(parts.map(({ state, stored }) => [state, stored + foundIn(state)[unit]]));
    return countsView.parse({
      total: parts.reduce((sum, { stored }) => sum + stored, foundIn(null).messages),
      byState: byState("messages"),
      addressesByState: byState("addresses"),
      limit: COUNT_LIMIT,
    });
  });
}
