import { sql } from "drizzle-orm";
import { pgTable } from "drizzle-orm/pg-core";
import { instant } from "../columns";

/** A trigger on `migrations` adds a row when a dump is loaded over a ledger that is already there. */
export const overlaidDumps = pgTable("overlaid_dumps", {
  loadedAt: instant("loaded_at").notNull().default(sql`now()`),
});
