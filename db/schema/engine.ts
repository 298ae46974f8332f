import { integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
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

export const PAUSE_KINDS = ["provider", "stream", "template"] as const;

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
