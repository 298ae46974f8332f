import { type SQL, sql } from "drizzle-orm";
import { DAY } from "@/lib/base/clock";
import { countsFate, FAILED_FATES, FATES, HAS_FATE } from "@/lib/intake/messages/fates";
import { inSpan } from "@/lib/ledger/counts/periods";
import { KIND, MEASURES, WITH_KIND } from "./tallies";

/** A domain's commonest cause is read from this many of its newest failures. Each is a look-up, for 100 domains a page. */
export const CAUSE_SAMPLE = 10;

const list = (parts: SQL[]): SQL => sql.join(parts, sql`, `);
const IN_SPAN = sql`${inSpan(sql`id`)} and domain is not null`;
const newest = (ids: SQL): SQL => sql`(${ids})[:${CAUSE_SAMPLE}]`;

/** A span's rows for `domain_counts`. */
export const BY_DOMAIN_AND_KIND = sql`select domain, ${KIND}, ${MEASURES},
    ${newest(sql`array_agg(id order by id desc) filter (where fate in ${FAILED_FATES})`)} as failed_ids
  from ${WITH_KIND} where domain is not null group by domain, ${KIND}`;

/** As much of them as `asSumColumns` needs. */
export const BY_DOMAIN = sql`select domain, fate, complained, count(*)::int as messages from ${WITH_KIND} where domain is not null group by 1, 2, 3`;

export const FAILURES_BY_DOMAIN = sql`select domain, ${newest(sql`array_agg(id order by id desc)`)} as failed_ids from deliveries
  where ${IN_SPAN} and (${sql.join(
    FAILED_FATES.map((fate) => HAS_FATE[fate]),
    sql` or `,
  )}) group by 1`;

/** The tables that add up `domain_counts`, and the time that each row covers. */
export const SUMS = {
  days: { table: sql`domain_days`, ms: DAY },
  weeks: { table: sql`domain_weeks`, ms: 7 * DAY },
};

export const SUM_FIELDS = ["messages", ...FATES].map((name) => sql`${sql.identifier(name)}`);
export const SUM_COLUMNS = list(SUM_FIELDS);
export const ADDED_UP = list(SUM_FIELDS.map((field) => sql`sum(${field})::int as ${field}`));

/** A row of `domain_counts` as what it adds to those, or takes away. */
export function asSumColumns(sign: 1 | -1): SQL {
  const messages = sql.raw(sign < 0 ? "-messages" : "messages");
  const shares = FATES.map(
    (fate) => sql`case when ${countsFate(fate)} then ${messages} else 0 end as ${sql.identifier(fate)}`,
  );
  return list([sql`${messages} as messages`, ...shares]);
}
