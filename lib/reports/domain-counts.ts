import { type SQL, sql } from "drizzle-orm";
import { FAILED_FATES, FATES, HAS_FATE } from "@/lib/intake/messages/fates";
import { inSpan } from "@/lib/ledger/periods";
import { KIND, MEASURES, WITH_KIND } from "./tallies";

/** A domain's commonest cause is read from this many of its newest failures. */
export const CAUSE_SAMPLE = 25;

const list = (parts: SQL[]): SQL => sql.join(parts, sql`, `);
const IN_SPAN = sql`${inSpan(sql`id`)} and domain is not null`;
const newest = (ids: SQL): SQL => sql`(${ids})[:${CAUSE_SAMPLE}]`;

/** A span's rows for `domain_counts`. */
export const BY_DOMAIN_AND_KIND = sql`select domain, ${KIND}, ${MEASURES},
    ${newest(sql`array_agg(id order by id desc) filter (where fate in ${FAILED_FATES})`)} as failed_ids
  from ${WITH_KIND} where domain is not null group by domain, ${KIND}`;

/** As much of them as `asDayColumns` needs. */
export const BY_DOMAIN = sql`select domain, fate, complained, count(*)::int as messages from ${WITH_KIND} where domain is not null group by 1, 2, 3`;

export const FAILURES_BY_DOMAIN = sql`select domain, ${newest(sql`array_agg(id order by id desc)`)} as failed_ids from deliveries
  where ${IN_SPAN} and (${sql.join(
    FAILED_FATES.map((fate) => HAS_FATE[fate]),
    sql` or `,
  )}) group by 1`;

export const DAY_FIELDS = ["messages", ...FATES].map((name) => sql`${sql.identifier(name)}`);
export const DAY_COLUMNS = list(DAY_FIELDS);
export const DAY_SUMS = list(DAY_FIELDS.map((field) => sql`sum(${field})::int as ${field}`));

/** A row of `domain_counts` as what it adds to `domain_days`, or takes away. */
export function asDayColumns(sign: 1 | -1): SQL {
  const messages = sql.raw(sign < 0 ? "-messages" : "messages");
  const shares = FATES.map((fate) => {
    const has = fate === "complaints" ? sql`complained` : sql`fate = ${fate}`;
    return sql`case when ${has} then ${messages} else 0 end as ${sql.identifier(fate)}`;
  });
  return list([sql`${messages} as messages`, ...shares]);
}
