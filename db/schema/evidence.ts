import { sql } from "drizzle-orm";
import { boolean, index, integer, pgTable, primaryKey, smallint, text, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { CAVEATS } from "@/lib/policy/evidence";
import { EVENT_TYPES, FAILURES } from "@/lib/policy/vocabulary";
import { bytes, instant } from "../columns";

/** A provider's id for one round of a message: how its events find their way back, and when to ask for them. */
export const receipts = pgTable(
  "receipts",
  {
    providerMessageId: text("provider_message_id").notNull(),
    provider: text("provider").notNull(),
    messageId: uuid("message_id").notNull(),
    round: integer("round").notNull(),
    acceptedAt: instant("accepted_at").notNull(),
    /** Lower is asked about first; see `lib/policy/polling.ts`. */
    urgency: smallint("urgency").notNull(),
    /** Null where the provider is not asked per message, or no longer. */
    checkAt: instant("check_at"),
  },
  (table) => [
    primaryKey({ columns: [table.providerMessageId, table.provider] }),
    index("receipts_message").on(table.messageId),
    index("receipts_due").on(table.provider, table.urgency, table.checkAt).where(sql`check_at is not null`),
  ],
);

/** What a provider reported, by polling or by webhook. */
export const events = pgTable(
  "events",
  {
    /** Of the provider's name and its key for the event, so a repeat is stored once. */
    keyHash: text("key_hash").primaryKey(),
    provider: text("provider").notNull(),
    providerMessageId: text("provider_message_id"),
    /** Null until the event is matched. */
    messageId: uuid("message_id"),
    round: integer("round"),
    type: text("type", { enum: EVENT_TYPES }).notNull(),
    label: text("label").notNull(),
    failure: text("failure", { enum: FAILURES }),
    /** Null for a failure that stands as it is reported. */
    caveat: text("caveat", { enum: CAVEATS }),
    recipient: bytes("recipient").$type<Sealed<string>>(),
    addressHash: text("address_hash"),
    diagnostic: text("diagnostic"),
    occurredAt: instant("occurred_at"),
    receivedAt: instant("received_at").notNull(),
    /** Still to be applied. An event that matches no message rests until a receipt with its id arrives. */
    pending: boolean("pending").notNull(),
    /** For a bare bounce: when to ask the provider's suppression check. */
    checkAt: instant("check_at"),
  },
  (table) => [
    index("events_message").on(table.messageId),
    index("events_fates")
      .on(table.type, table.messageId, table.round)
      .where(sql`type in ('deferred', 'complained')`)
      .concurrently(),
    index("events_pending").on(table.receivedAt).where(sql`pending`),
    index("events_unmatched").on(table.providerMessageId).where(sql`message_id is null`),
    index("events_to_check").on(table.provider, table.checkAt).where(sql`check_at is not null`),
  ],
);

/** When to search again for a message in doubt. */
export const searches = pgTable("searches", {
  messageId: uuid("message_id").primaryKey(),
  nextAt: instant("next_at").notNull(),
});

/** Signatures that do not cover their body, each with the events that it was first seen with. */
export const webhookNonces = pgTable("webhook_nonces", {
  nonceHash: text("nonce_hash").primaryKey(),
  eventsHash: text("events_hash").notNull(),
  createdAt: instant("created_at").notNull(),
});

/** One provider's poller: its place in the feed, its rate limit, and which process leads it. */
export const pollers = pgTable("pollers", {
  provider: text("provider").primaryKey(),
  checkpoint: text("checkpoint"),
  /** Where a feed without a checkpoint starts. */
  since: instant("since").notNull(),
  nextRequestAt: instant("next_request_at").notNull(),
  leaseUntil: instant("lease_until").notNull(),
  /** When the feed was last read to its end. */
  caughtUpAt: instant("caught_up_at"),
  lastError: text("last_error"),
  /** About when the provider's webhook last brought an event. */
  webhookAt: instant("webhook_at"),
  /** The latest stretch of the feed that the provider had dropped before it was read. */
  gapFrom: instant("gap_from"),
  gapTo: instant("gap_to"),
});

export type ReceiptRow = typeof receipts.$inferSelect;
export type EventRow = typeof events.$inferSelect;
export type PollerRow = typeof pollers.$inferSelect;
