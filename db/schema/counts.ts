import { sql } from "drizzle-orm";
import { boolean, doublePrecision, index, integer, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { instant } from "../columns";

// Counts by period, which is a half-hour numbered from 1970. All of this can be made again from the other tables.
// Triggers write the marks (`drizzle/*_counts.sql`), so that no writer can forget them.

/** A period whose stored counts may be wrong. It has no key, so that writers never wait for each other here. */
export const stalePeriods = pgTable("stale_periods", {
  period: integer("period").notNull(),
  markedAt: instant("marked_at").notNull().default(sql`now()`),
});

/** Deliveries that are alike in all that a filter can name. Those columns have the names that they have there. */
const alike = () => ({
  period: integer("period").notNull(),
  state: text("state").notNull(),
  fate: text("fate"),
  complained: boolean("complained").notNull(),
  /** A provider accepted them, whatever came after. */
  sent: boolean("sent").notNull().default(false),
  /** They are addresses of mail that has several. */
  shared: boolean("shared").notNull(),
  app: text("app").notNull(),
  stream: text("stream").notNull(),
  template: text("template"),
  provider: text("provider"),
  canary: boolean("canary").notNull(),
  reason: text("reason"),
  statusClass: text("status_class"),
  possibleDuplicate: boolean("possible_duplicate").notNull(),
  messages: integer("messages").notNull(),
  attempts: integer("attempts").notNull(),
  firstChangedAt: instant("first_changed_at").notNull(),
  lastChangedAt: instant("last_changed_at").notNull(),
});

export const messageCounts = pgTable("message_counts", alike(), (table) => [
  index("message_counts_period").on(table.period),
]);

/** The same for each domain, which makes many more rows. */
export const domainCounts = pgTable(
  "domain_counts",
  {
    ...alike(),
    domain: text("domain").notNull(),
    /** The newest few, if their fate is a failure. */
    failedIds: uuid("failed_ids").array(),
  },
  (table) => [
    index("domain_counts_period").on(table.period),
    index("domain_counts_domain").on(table.domain, table.period),
    index("domain_counts_failed").on(table.domain, table.period).where(sql`failed_ids is not null`),
  ],
);

/** Always the sum of some days' rows in `domain_counts`, stale or not. Real mail has too many domains to add those up for a month. */
const domainSums = (name: string) =>
  pgTable(
    name,
    {
      /** The first of them. */
      period: integer("period").notNull(),
      domain: text("domain").notNull(),
      messages: integer("messages").notNull(),
      delivered: integer("delivered").notNull(),
      deferred: integer("deferred").notNull(),
      bounced: integer("bounced").notNull(),
      refused: integer("refused").notNull(),
      complaints: integer("complaints").notNull(),
    },
    (table) => [primaryKey({ columns: [table.period, table.domain] })],
  );

export const domainDays = domainSums("domain_days");
export const domainWeeks = domainSums("domain_weeks");

/** Every other count. `lib/reports/tallies.ts` says what each name holds. */
export const tallies = pgTable(
  "tallies",
  {
    name: text("name").notNull(),
    period: integer("period").notNull(),
    series: text("series").notNull(),
    count: integer("count").notNull(),
    amount: doublePrecision("amount"),
  },
  (table) => [index("tallies_period").on(table.name, table.period)],
);

/** A message with the recipient and content of an earlier one, and the nearest such. */
export const contentRepeats = pgTable(
  "content_repeats",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    previousId: uuid("previous_id").notNull(),
  },
  (table) => [index("content_repeats_previous").on(table.previousId)],
);

/** `content_repeats` is complete below the least of these ids. */
export const uncompared = pgTable("uncompared", { firstId: uuid("first_id").notNull() });
