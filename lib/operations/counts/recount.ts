import { type SQL, sql } from "drizzle-orm";
import { DAY } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { fromRows, periodOf, spanOf } from "@/lib/ledger/periods";
import { asDayColumns, BY_DOMAIN_AND_KIND, DAY_COLUMNS, DAY_FIELDS, DAY_SUMS } from "@/lib/reports/domain-counts";
import { KIND, MEASURES, TALLIES, WITH_KIND } from "@/lib/reports/tallies";

const BY_KIND = sql`select ${KIND}, ${MEASURES} from ${WITH_KIND} group by ${KIND}`;
const OF_A_KIND = sql`${KIND}, messages, attempts, first_changed_at, last_changed_at`;
const OF_A_DOMAIN = sql`${OF_A_KIND}, domain, failed_ids`;

/** Moves the day by the difference, so that one late event writes one of its thousands of rows. */
async function recountDomains({ db }: Context, period: number, made: SQL): Promise<void> {
  const day = periodOf(Math.floor(spanOf(period).from / DAY) * DAY);
  const each = (part: (field: SQL) => SQL, between: SQL): SQL => sql.join(DAY_FIELDS.map(part), between);
  await db.execute(sql`with made as materialized (select ${OF_A_DOMAIN} from ${made} counts),
    gone as (delete from domain_counts stored where period = ${period} and (row(${OF_A_DOMAIN})::text
      in (select row(${OF_A_DOMAIN})::text from made)) is not true returning *),
    added as (insert into domain_counts (period, ${OF_A_DOMAIN}) select ${period}::int, * from (
      select * from made except select ${OF_A_DOMAIN} from domain_counts where period = ${period}) changed returning *)
    insert into domain_days (period, domain, ${DAY_COLUMNS})
    select ${day}::int, domain, ${DAY_SUMS} from (
      select domain, ${asDayColumns(1)} from added union all select domain, ${asDayColumns(-1)} from gone
    ) moves group by domain
    on conflict (period, domain) do update set ${each((field) => sql`${field} = domain_days.${field} + excluded.${field}`, sql`, `)}`);
  // A domain may be one person's own, and so must not outlast their mail.
  await db.execute(sql`delete from domain_days where period = ${day} and messages = 0`);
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
