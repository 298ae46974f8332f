import { bigint, pgTable, text } from "drizzle-orm/pg-core";

/**
 * Counts that only rise. A total is the sum of its series' rows: writers append, so that none waits for another, and a
 * pass folds the rows together. It stays too small to need an index. `lib/ledger/counts/totals.ts` names the series.
 */
export const totals = pgTable("totals", {
  series: text("series").notNull(),
  amount: bigint("amount", { mode: "number" }).notNull(),
});
