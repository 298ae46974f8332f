import { sql } from "drizzle-orm";
import { boolean, index, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { bytes, instant } from "../columns";

/** A lifted entry stays, so that an event from before the lift cannot undo it. */
export const suppressions = pgTable(
  "suppressions",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    addressHash: text("address_hash").notNull(),
    /** Null after erasure, which keeps only the hash. */
    address: bytes("address").$type<Sealed<string>>(),
    domain: text("domain"),
    /** Null covers every stream. */
    stream: text("stream"),
    reason: text("reason", { enum: SUPPRESSION_REASONS }).notNull(),
    source: text("source", { enum: ["reply", "event", "recipient", "person", "import", "provider"] }).notNull(),
    messageId: uuid("message_id"),
    diagnostic: text("diagnostic"),
    /** Recorded under `suppression: observe`. It blocks nothing. */
    observed: boolean("observed").notNull(),
    liftedAt: instant("lifted_at"),
  },
  (table) => [
    uniqueIndex("suppressions_standing")
      .on(table.addressHash, sql`coalesce(stream, '')`, table.observed)
      .where(sql`lifted_at is null`),
    index("suppressions_address").on(table.addressHash),
  ],
);

export type SuppressionRow = typeof suppressions.$inferSelect;
