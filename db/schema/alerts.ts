import { sql } from "drizzle-orm";
import { index, integer, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { instant } from "../columns";

/** One rule firing about one subject, from its start to its end. */
export const alerts = pgTable(
  "alerts",
  {
    id: uuid("id").primaryKey(),
    rule: text("rule", { enum: ALERT_RULES }).notNull(),
    /** The provider, status class or kind that it is about; empty for a rule that has only one. */
    subject: text("subject").notNull(),
    summary: text("summary").notNull(),
    /** The dashboard page that lists the rows behind it. */
    path: text("path").notNull(),
    /** When the trouble began, which is before the alert fired. */
    since: instant("since").notNull(),
    seenAt: instant("seen_at").notNull(),
    /** Null until it has lasted as long as its rule asks. Nobody sees it before then. */
    firedAt: instant("fired_at"),
    coveredBy: text("covered_by", { enum: ALERT_RULES }),
    /** Null while a silence, or an alert that covers it, keeps it from the channels. */
    announcedAt: instant("announced_at"),
    /** When the rule was first seen quiet again. */
    quietSince: instant("quiet_since"),
    resolvedAt: instant("resolved_at"),
    acknowledgedAt: instant("acknowledged_at"),
    acknowledgedBy: text("acknowledged_by"),
  },
  (table) => [uniqueIndex("alerts_firing").on(table.rule, table.subject).where(sql`resolved_at is null`)],
);

export const silences = pgTable("silences", {
  rule: text("rule", { enum: ALERT_RULES }).primaryKey(),
  until: instant("until").notNull(),
  actorName: text("actor_name").notNull(),
});

/** In the order in which a channel must hear them. */
export const NOTICE_KINDS = ["firing", "acknowledged", "resolved"] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

/** One change of one alert, on its way to one channel. */
export const alertNotices = pgTable(
  "alert_notices",
  {
    id: uuid("id").primaryKey(),
    alertId: uuid("alert_id")
      .notNull()
      .references(() => alerts.id, { onDelete: "cascade" }),
    /** A keyed hash of the channel's address, which is a credential. */
    channel: text("channel").notNull(),
    kind: text("kind", { enum: NOTICE_KINDS }).notNull(),
    createdAt: instant("created_at").notNull(),
    state: text("state", { enum: ["pending", "delivered", "failed"] })
      .notNull()
      .default("pending"),
    dueAt: instant("due_at"),
    attemptCount: integer("attempt_count").notNull().default(0),
    lastError: text("last_error"),
  },
  (table) => [
    index("alert_notices_alert").on(table.alertId),
    index("alert_notices_pending").on(table.channel, table.id).where(sql`state = 'pending'`),
  ],
);

export type AlertRow = typeof alerts.$inferSelect;
export type AlertNoticeRow = typeof alertNotices.$inferSelect;
