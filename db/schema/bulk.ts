import { integer, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { bytes, instant } from "../columns";

export const BULK_ACTIONS = ["retry", "rerender", "close", "suppress", "reopen", "mark_sent"] as const;

/** A person's action on many messages. It runs in batches, each committed with its progress. */
export const bulkActions = pgTable("bulk_actions", {
  id: uuid("id").primaryKey(),
  createdAt: instant("created_at").notNull(),
  action: text("action", { enum: BULK_ACTIONS }).notNull(),
  /** The request and its actor. Sealed, because a filter may name an address. */
  order: bytes("order").notNull(),
  state: text("state", { enum: ["running", "done"] }).notNull(),
  /** Of those that run, the lowest has the next batch. */
  turn: integer("turn").notNull().default(0),
  matched: integer("matched").notNull(),
  done: integer("done").notNull(),
  /** How many were skipped, by the code of the refusal. */
  skippedBy: jsonb("skipped_by").$type<Record<string, number>>().notNull(),
});

/** The messages that matched when the action was ordered and that it has not reached yet. */
export const bulkItems = pgTable(
  "bulk_items",
  {
    actionId: uuid("action_id").notNull(),
    messageId: uuid("message_id").notNull(),
    version: integer("version").notNull(),
  },
  (table) => [primaryKey({ columns: [table.actionId, table.messageId] })],
);

export type BulkActionRow = typeof bulkActions.$inferSelect;
