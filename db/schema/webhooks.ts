import { sql } from "drizzle-orm";
import { index, integer, jsonb, pgTable, text, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { bytes, instant } from "../columns";

export interface WebhookPayload {
  type: string;
  timestamp: string;
  data: object;
}

export interface WebhookAttempt {
  at: number;
  status: number | null;
  error: string | null;
}

/** One outgoing webhook to one endpoint, stored in the transaction that made the change. */
export const webhooks = pgTable(
  "webhooks",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    /** A keyed hash of the URL, which may hold a credential. */
    endpoint: text("endpoint").notNull(),
    type: text("type").notNull(),
    /** The message or verification that it is about. */
    subjectId: uuid("subject_id").notNull(),
    payload: bytes("payload").$type<Sealed<WebhookPayload>>().notNull(),
    state: text("state", { enum: ["pending", "delivered", "failed"] })
      .notNull()
      .default("pending"),
    dueAt: instant("due_at"),
    /** Since it was made or last replayed, which is what its budget counts. */
    attemptCount: integer("attempt_count").notNull().default(0),
    attemptsBeforeReplay: integer("attempts_before_replay").notNull().default(0),
    /** Those that have ended, the oldest first. */
    attempts: jsonb("attempts").$type<WebhookAttempt[]>().notNull().default([]),
    attemptedAt: instant("attempted_at"),
    lastStatus: integer("last_status"),
    lastError: text("last_error"),
  },
  (table) => [
    index("webhooks_due").on(table.endpoint, table.dueAt).where(sql`state = 'pending'`),
    index("webhooks_due_first")
      .on(table.endpoint, table.dueAt)
      .where(sql`state = 'pending' and type like 'verification.%'`)
      .concurrently(),
    index("webhooks_undelivered").on(table.id).where(sql`state <> 'delivered'`),
    index("webhooks_subject").on(table.subjectId),
  ],
);

/** An endpoint that takes nothing. It gets one request at a time until it takes one. */
export const webhookOutages = pgTable("webhook_outages", {
  endpoint: text("endpoint").primaryKey(),
  since: instant("since").notNull(),
  probeAt: instant("probe_at").notNull(),
});

export type WebhookRow = typeof webhooks.$inferSelect;
