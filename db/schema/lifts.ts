import { sql } from "drizzle-orm";
import { boolean, index, integer, jsonb, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { instant } from "../columns";

export interface ProviderLift {
  provider: string;
  lifted: boolean;
  why: string | null;
}

/** What is left to do for a lifted suppression: take it off each provider's own list, then retry what it blocked. */
export const lifts = pgTable(
  "lifts",
  {
    /** The suppression's id. */
    id: uuid("id").primaryKey(),
    bulkLiftId: uuid("bulk_lift_id"),
    /** When to ask the providers. Null once they have answered, or we have given up. */
    dueAt: instant("due_at"),
    attemptCount: integer("attempt_count").notNull(),
    providers: jsonb("providers").$type<ProviderLift[]>().notNull(),
    retryWaiting: boolean("retry_waiting").notNull(),
  },
  (table) => [
    index("lifts_due").on(table.dueAt).where(sql`due_at is not null`),
    index("lifts_retry_waiting").on(table.id).where(sql`retry_waiting`),
    index("lifts_bulk").on(table.bulkLiftId).where(sql`bulk_lift_id is not null`),
  ],
);

/** Who asked for a bulk lift. The retries that follow it are made in their name. */
export const bulkLifts = pgTable("bulk_lifts", {
  id: uuid("id").primaryKey(),
  createdAt: instant("created_at").notNull(),
  actorKind: text("actor_kind", { enum: ["user", "key", "recipient", "system"] }).notNull(),
  actorId: text("actor_id").notNull(),
  actorName: text("actor_name").notNull(),
  /** The bulk actions that retry what its entries blocked. */
  bulkActionIds: uuid("bulk_action_ids").array().notNull(),
});

export type LiftRow = typeof lifts.$inferSelect;
