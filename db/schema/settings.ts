import { integer, pgTable, text } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import type { Snapshot } from "@/lib/settings/snapshot";
import { bytes, instant } from "../columns";

export interface KnownSettings {
  snapshot: Snapshot;
  /** A hash of each provider's key and address. */
  credentials: Record<string, string>;
}

/** One row. */
export const settingsRecord = pgTable("settings_record", {
  id: integer("id").primaryKey(),
  /** How many reloads have been asked for. A process that sees it rise reads its files. */
  reloads: integer("reloads").notNull(),
  /** As the audit log last told them, so that a start can tell what has changed. */
  known: bytes("known").$type<Sealed<KnownSettings>>().notNull(),
});

/** What each long-lived process runs. */
export const processes = pgTable("processes", {
  id: text("id").primaryKey(),
  loadedAt: instant("loaded_at").notNull(),
  digest: text("digest").notNull(),
  /** Why its latest reload was refused. */
  error: text("error"),
  seenAt: instant("seen_at").notNull(),
});

export type ProcessRow = typeof processes.$inferSelect;
