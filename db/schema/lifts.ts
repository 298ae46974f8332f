import { sql } from "drizzle-orm";
import { boolean, index, integer, jsonb, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { instant } from "../columns";

const ACTOR_KINDS = ["user", "key", "recipient", "system"] as const;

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
    /** Who asked for the retry, where that was no bulk lift. */
    retryBy: jsonb("retry_by").$type<{ kind: (typeof ACTOR_KINDS)[number]; id: string; name: string }>(),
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
  actorKind: text("actor_kind", { enum: ACTOR_KINDS }).notNull(),
  actorId: text("actor_id").notNull(),
  actorName: text("actor_name").notNull(),
  /** The bulk actions that retry what its entries blocked. */
  bulkActionIds: uuid("bulk_action_ids").array().notNull(),
  /** It lifted so many that reading each provider's whole list is quicker than asking about each. */
  listsToRead: boolean("lists_to_read").notNull().default(false),
});

export type LiftRow = typeof lifts.$inferSelect;
