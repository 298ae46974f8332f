import { sql } from "drizzle-orm";
import { boolean, index, integer, jsonb, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { type Cause, type LiftTimes, SUPPRESSION_SOURCES } from "@/lib/policy/suppression";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { bytes, instant } from "../columns";

/** A lifted entry stays, so that an event from before the lift cannot undo it. Its columns show its strongest cause. */
export const suppressions = pgTable(
  "suppressions",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    version: integer("version").notNull().default(1),
    addressHash: text("address_hash").notNull(),
    /** Null after erasure, which keeps only the hash. */
    address: bytes("address").$type<Sealed<string>>(),
    domain: text("domain"),
    /** Null covers every stream. */
    stream: text("stream"),
    reason: text("reason", { enum: SUPPRESSION_REASONS }).notNull(),
    source: text("source", { enum: SUPPRESSION_SOURCES }).notNull(),
    messageId: uuid("message_id"),
    importId: uuid("import_id"),
    diagnostic: text("diagnostic"),
    /** Null while it has only the cause that it was made with, as nearly all do. */
    causes: jsonb("causes").$type<Cause[]>(),
    /** When causes were lifted while the entry went on standing. */
    liftedCauses: jsonb("lifted_causes").$type<LiftTimes>(),
    /** Recorded under `suppression: observe`. It blocks nothing. */
    observed: boolean("observed").notNull(),
    liftedAt: instant("lifted_at"),
  },
  (table) => [
    uniqueIndex("suppressions_standing")
      .on(table.addressHash, sql`coalesce(stream, '')`, table.observed)
      .where(sql`lifted_at is null`),
    index("suppressions_address").on(table.addressHash),
    index("suppressions_message").on(table.messageId).where(sql`message_id is not null`).concurrently(),
    index("suppressions_several_causes").on(table.id).where(sql`causes is not null`),
  ],
);

/** One reading of a file or of a provider's list. Each batch commits with its progress. */
export const suppressionImports = pgTable("suppression_imports", {
  id: uuid("id").primaryKey(),
  createdAt: instant("created_at").notNull(),
  actorName: text("actor_name").notNull(),
  source: text("source", { enum: ["import", "provider"] }).notNull(),
  /** The file's name, or the provider's. */
  name: text("name"),
  /** The caller's own id for it. A name will not do: two may share one, and an address in it is hidden. */
  reference: uuid("reference"),
  /** Equal for two readings of one list, however it was saved. */
  digest: text("digest").notNull(),
  state: text("state", { enum: ["running", "done", "stopped", "undone"] }).notNull(),
  progressedAt: instant("progressed_at").notNull(),
  /** Null for a provider's list, whose length is not known ahead. */
  totalRows: integer("total_rows"),
  added: integer("added").notNull(),
  causesAdded: integer("causes_added").notNull(),
  skipped: integer("skipped").notNull(),
});

/** An address whose mail was erased, so that a late event about that mail does not store it again. */
export const erasures = pgTable("erasures", {
  addressHash: text("address_hash").primaryKey(),
  erasedAt: instant("erased_at").notNull(),
  /** The streams of the erased mail, which a late complaint covers. */
  streams: text("streams").array().notNull(),
  /** The last lift among the entries that went with it. */
  liftedAt: instant("lifted_at"),
});

export type SuppressionRow = typeof suppressions.$inferSelect;
export type ImportRow = typeof suppressionImports.$inferSelect;
export type ErasureRow = typeof erasures.$inferSelect;
