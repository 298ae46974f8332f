import { sql } from "drizzle-orm";
import { bigint, index, integer, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type { ProbeCause } from "@/lib/policy/pacing";
import { SCOPES } from "@/lib/policy/scope";
import { DELAY_REASONS, OUTCOMES, ROUTE_REASONS } from "@/lib/policy/vocabulary";
import { instant } from "../columns";

/** One delivery's part in one call to a provider. The row is committed before the request leaves, and completed by its reply. */
export const attempts = pgTable(
  "attempts",
  {
    messageId: uuid("message_id").notNull(),
    number: integer("number").notNull(),
    round: integer("round").notNull(),
    provider: text("provider").notNull(),
    routeReason: text("route_reason", { enum: ROUTE_REASONS }).notNull(),
    probing: text("probing").$type<ProbeCause>(),
    /** How many mails its request held. */
    batchSize: integer("batch_size").notNull().default(1),
    startedAt: instant("started_at").notNull(),
    finishedAt: instant("finished_at"),
    outcome: text("outcome", { enum: OUTCOMES }),
    scope: text("scope", { enum: SCOPES }),
    status: integer("status"),
    body: text("body"),
    providerRequestId: text("provider_request_id"),
    /** The wait that the provider asked for, whether or not the policy could keep it. */
    waitMs: bigint("wait_ms", { mode: "number" }),
    delayMs: bigint("delay_ms", { mode: "number" }),
    delayReason: text("delay_reason", { enum: DELAY_REASONS }),
  },
  (table) => [
    primaryKey({ columns: [table.messageId, table.number] }),
    index("attempts_started").on(table.startedAt),
    index("attempts_failed").on(table.startedAt).where(sql`outcome <> 'accepted'`),
  ],
);

export type AttemptRow = typeof attempts.$inferSelect;
