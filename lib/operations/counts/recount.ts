import { type SQL, sql } from "drizzle-orm";
import { anyText, query } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import { fromRows, periodOf, spanOf } from "@/lib/ledger/counts/periods";
import { ADDED_UP, asSumColumns, BY_DOMAIN_AND_KIND, SUM_COLUMNS, SUM_FIELDS, SUMS } from "@/lib/reports/domain-counts";
import { KIND, MEASURES, TALLIES, WITH_KIND } from "@/lib/reports/tallies";

const BY_KIND = sql`select ${KIND}, ${MEASURES} from ${WITH_KIND} group by ${KIND}`;
const OF_A_KIND = sql`${KIND}, messages, attempts, first_changed_at, last_changed_at`;
const OF_A_DOMAIN = sql`${OF_A_KIND}, domain, failed_ids`;

/** Writes only the difference, so that one late event changes one of a week's thousands of rows. */
async function recountDomains({ db }: Context, period: number, made: SQL): Promise<void> {
  const sums = Object.entries(SUMS).map(([name, { table, ms }]) => ({
    name: sql.identifier(name),
    table,
    first: periodOf(Math.floor(spanOf(period).from / ms) * ms),
  }));
  const additions = sql.join(
    SUM_FIELDS.map((field) => sql`${field} = stored.${field} + excluded.${field}`),
    sql`, `,
  );
  const updates = sums.map(
    ({ name, table, first }) => sql`${name} as (insert into ${table} as stored (period, domain, ${SUM_COLUMNS})
      select ${first}::int, * from moves on conflict (period, domain) do update set ${additions})`,
  );
  const lessened = await query<{ domain: string }>(
    db,
    sql`with made as materialized (select ${OF_A_DOMAIN} from ${made} counts),
    gone as (delete from domain_counts stored where period = ${period} and (row(${OF_A_DOMAIN})::text
      in (select row(${OF_A_DOMAIN})::text from made)) is not true returning *),
    added as (insert into domain_counts (period, ${OF_A_DOMAIN}) select ${period}::int, * from (
      select * from made except select ${OF_A_DOMAIN} from domain_counts where period = ${period}) changed returning *),
    moves as (select domain, ${ADDED_UP} from (
      select domain, ${asSumColumns(1)} from added union all select domain, ${asSumColumns(-1)} from gone
    ) each_move group by domain),
    ${sql.join(updates, sql`, `)}
    select domain from moves where messages < 0`,
  );
  if (lessened.length === 0) return;
  // A domain may be one person's own, and so must not outlast their mail.
  const isLessened = anyText(
    sql`domain`,
    lessened.map(({ domain }) => domain),
  );
  for (const { table, first } of sums)
    await db.execute(sql`delete from ${table} where period = ${first} and ${isLessened} and messages = 0`);
}

/**
 * Makes one period's counts again, in the caller's transaction. The marks go first: a change whose mark is taken has
 * committed, and so is counted, and any later one leaves its mark.
 */
export async function recount(tx: Context, period: number): Promise<void> {
  const { db } = tx;
  const made = (select: SQL): SQL => fromRows([spanOf(period)], select);
  await db.execute(sql`delete from stale_periods where period = ${period}`);

  await db.execute(sql`with gone as (delete from message_counts where period = ${period})
    insert into message_counts (period, ${OF_A_KIND}) select ${period}::int, ${OF_A_KIND} from ${made(BY_KIND)} counts`);
  await recountDomains(tx, period, made(BY_DOMAIN_AND_KIND));
  const named = Object.entries(TALLIES).map(
    ([name, tally]) => sql`select ${name}::text as name, * from (${tally}) tally`,
  );
  await db.execute(sql`with gone as (delete from tallies where name in ${Object.keys(TALLIES)} and period = ${period})
    insert into tallies (period, name, series, count, amount)
    select ${period}::int, name, series, count, amount from ${made(sql.join(named, sql` union all `))} counts`);
}
