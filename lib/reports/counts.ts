import { and, eq, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { filterCondition, filterFields, type MessageFilter } from "@/lib/intake/messages/filter";
import { sharesByState, type Unit } from "@/lib/intake/messages/narrow";
import { type Context, report } from "@/lib/ledger/context";
import { fromRows, inSpan } from "@/lib/ledger/counts/periods";
import { MESSAGE_ID } from "@/lib/ledger/messages/copies";
import { MESSAGE_STATES, type MessageState } from "@/lib/policy/vocabulary";
import { section } from "@/lib/settings/fields";

/** Messages are told apart by their rows, and reading a million of those would take the longest. */
const MOST_MESSAGES = 10_000;
/** Addresses come from the stored counts, however many. This limits the rows that are read where those cannot answer. */
const MOST_ADDRESS_ROWS = 100_000;

export const countsQuery = section(filterFields);

const perState = z.record(z.enum(MESSAGE_STATES), z.int());

export const countsView = z.object({
  total: z.int().describe("Messages that match the filter, as GET /messages lists them."),
  byState: perState.describe("The same by state. One with copies counts in the state of each address that matches."),
  limit: z
    .int()
    .describe("For those two, a state's counting stops at this many addresses, and then there may be more."),
  addressesByState: perState.describe("Their addresses that match, which is what signals, domains and reports count."),
  atLeast: z
    .array(z.enum(MESSAGE_STATES))
    .describe("The states that may have more addresses than that, as under a filter by sender. The others are exact."),
});
export type Counts = z.output<typeof countsView>;

export function countMessages(ctx: Context, filter: MessageFilter): Promise<Counts> {
  return report(ctx, async (read) => {
    const matches = filterCondition(read, filter);
    const shares = await sharesByState(read, filter);
    const storedOf = (state: MessageState, unit: Unit): number => shares?.(state, unit).counted ?? 0;
    const rowsOf = (state: MessageState, unit: Unit, limit: number): SQL => {
      const spans = shares?.(state, unit).spans;
      const where = and(eq(deliveries.state, state), matches, spans && inSpan(deliveries.id));
      const rows = sql`select state, ${MESSAGE_ID} as id from deliveries where ${where} limit ${limit}`;
      return sql`(${spans ? sql`select state, id from ${fromRows(spans, rows)} found limit ${limit}` : rows})`;
    };
    // None of the stored ones has copies.
    const stored = (state: MessageState): number => Math.min(storedOf(state, "messages"), MOST_MESSAGES);
    const parts = MESSAGE_STATES.map((state) => rowsOf(state, "messages", MOST_MESSAGES - stored(state)));
    const found = await query<{ state: string | null; messages: number; addresses: number }>(
      read.db,
      sql`select state, count(distinct id)::int as messages, count(*)::int as addresses
        from (${sql.join(parts, sql` union all `)}) found group by rollup (state)`,
    );
    const foundIn = (state: string | null) => found.find((row) => row.state === state) ?? { messages: 0, addresses: 0 };

    const addressesByState: Partial<Record<MessageState, number>> = {};
    const atLeast: MessageState[] = [];
    for (const state of MESSAGE_STATES) {
      addressesByState[state] = stored(state) + foundIn(state).addresses;
      if (addressesByState[state] < MOST_MESSAGES) continue;
      const [{ count = 0 } = {}] = await query<{ count: number }>(
        read.db,
        sql`select count(*)::int from ${rowsOf(state, "addresses", MOST_ADDRESS_ROWS)} found`,
      );
      addressesByState[state] = storedOf(state, "addresses") + count;
      if (count === MOST_ADDRESS_ROWS) atLeast.push(state);
    }
    return countsView.parse({
      total: MESSAGE_STATES.reduce((sum, state) => sum + stored(state), foundIn(null).messages),
      byState: Object.fromEntries(MESSAGE_STATES.map((state) => [state, stored(state) + foundIn(state).messages])),
      limit: MOST_MESSAGES,
      addressesByState,
      atLeast,
    });
  });
}
