import { jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { SenderFinding, Verdict } from "@/lib/policy/sender-checks";
import { instant } from "../columns";

/** The latest check of each sending domain. */
export const senderChecks = pgTable("sender_checks", {
  domain: text("domain").primaryKey(),
  checkedAt: instant("checked_at"),
  /** One process has taken the next check, and no other starts it before this. */
  leasedUntil: instant("leased_until"),
  findings: jsonb("findings").$type<SenderFinding[]>().notNull().default([]),
  verdicts: jsonb("verdicts").$type<Verdict[]>().notNull().default([]),
});
