import { integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import type { Pace } from "@/lib/policy/pacing";
import { bytes, instant } from "../columns";

/** The one data key, wrapped by SENDLEDGER_SECRET. */
export const dataKeys = pgTable("data_keys", {
  id: integer("id").primaryKey(),
  wrapped: bytes("wrapped").notNull(),
});

export const paces = pgTable("paces", {
  provider: text("provider").primaryKey(),
  pace: jsonb("pace").$type<Pace>().notNull(),
});

export interface SenderRefusal {
  sender: string;
  /** The provider's latest reply, redacted. */
  detail: string;
}

/** A sender that one provider will not send for. A row changes only under the lock of that provider's pace. */
export const senderHolds = pgTable(
  "sender_holds",
  {
    provider: text("provider").notNull(),
    senderHash: text("sender_hash").notNull(),
    since: instant("since").notNull(),
    probeAt: instant("probe_at").notNull(),
    probeGapMs: integer("probe_gap_ms").notNull(),
    refusal: bytes("refusal").$type<Sealed<SenderRefusal>>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.provider, table.senderHash] })],
);

/** The names in a process's settings. It can route the mail that needs no others. */
export interface Served {
  apps: string[];
  streams: string[];
  providers: string[];
}

/** When a dispatcher with these settings was last running. */
export const dispatchers = pgTable("dispatchers", {
  digest: text("digest").primaryKey(),
  served: jsonb("served").$type<Served>().notNull(),
  seenAt: instant("seen_at").notNull(),
});

export const PAUSE_KINDS = ["provider", "stream", "template", "app"] as const;

/** What a person has paused. */
export const pauses = pgTable(
  "pauses",
  {
    kind: text("kind", { enum: PAUSE_KINDS }).notNull(),
    name: text("name").notNull(),
    createdAt: instant("created_at").notNull(),
    actorName: text("actor_name").notNull(),
    note: text("note"),
  },
  (table) => [primaryKey({ columns: [table.kind, table.name] })],
);

/** When each loop last finished a pass, in any process. */
export const passes = pgTable("passes", {
  name: text("name").primaryKey(),
  finishedAt: instant("finished_at").notNull(),
});

export type PauseRow = typeof pauses.$inferSelect;
export type SenderHoldRow = typeof senderHolds.$inferSelect;
