import { type SQL, sql } from "drizzle-orm";
import { FATE_COLUMNS, HAS_FATE, WAS_SENT } from "@/lib/intake/messages/fates";
import { type Cover, countsIn, duringSpan, inSpan } from "@/lib/ledger/counts/periods";
import { countWhere, epochMs } from "./window";

// Each query here counts one span. The pass stores its rows for a period, and a read runs it for what is not stored.

const MADE = inSpan(sql`id`);
const STARTED = duringSpan(sql`started_at`);
const OF_ITS_MESSAGES = inSpan(sql`message_id`);
const TOTALS = sql`count(*)::int as messages, sum(attempt_count)::int as attempts`;

/** The columns by which `message_counts` and `domain_counts` tell deliveries apart, and what they keep of each group. */
export const KIND = sql`state, fate, complained, sent, shared, app, stream, template, provider, canary, reason, status_class, possible_duplicate`;
export const MEASURES = sql`${TOTALS}, min(changed_at) as first_changed_at, max(changed_at) as last_changed_at`;

/** A span's deliveries, with those columns. */
export const WITH_KIND = sql`(select *, ${FATE_COLUMNS} from deliveries where ${MADE}) deliveries`;

const OUTCOME = sql`state, reason, status_class, stream, template, provider, canary`;

/** As much of `message_counts` as the signals, the charts and the canaries need. */
export const outcomesIn = (cover: Cover): SQL =>
  countsIn(
    cover,
    sql`message_counts`,
    sql`${OUTCOME}, sent, messages, attempts`,
    sql`select ${OUTCOME}, ${WAS_SENT} as sent, ${TOTALS} from deliveries where ${MADE} group by ${OUTCOME}, sent`,
  );

const tally = (series: SQL, from: SQL, amount: SQL = sql`null`): SQL =>
  sql`select (${series})::text as series, count(*)::int as count, (${amount})::float8 as amount from ${from} group by 1`;

const CONFIRMED = sql`status = 'verified'`;

/** Rows of `(series, count, amount)`. Attempts count when they started, except under `arms`. */
export const TALLIES = {
  attempts: tally(sql`'attempts'`, sql`attempts where ${STARTED}`),
  accepted: tally(sql`'accepted'`, sql`attempts where ${STARTED} and outcome = 'accepted'`),
  throttled: tally(sql`provider`, sql`attempts where ${STARTED} and outcome = 'throttled'`),
  delays: tally(
    sql`delay_reason`,
    sql`attempts where ${STARTED} and delay_reason is not null and delay_ms is not null`,
    sql`sum(delay_ms)`,
  ),
  suppressions: tally(sql`reason`, sql`suppressions where ${MADE} and not observed`),
  "key-repeats": tally(sql`kind`, sql`key_repeats where ${MADE}`),

  /** A confirmed link proves the stages before it, even where the provider reports no delivery. */
  funnel: sql`select series, count, null::float8 as amount from (
      select count(*)::int as created, ${countWhere(sql`${CONFIRMED} or evidence is not null`)} as accepted,
        ${countWhere(sql`${CONFIRMED} or state = 'delivered'`)} as delivered, ${countWhere(CONFIRMED)} as confirmed
      from verifications left join lateral (
        select state, evidence from deliveries where id = message_id and not ${CONFIRMED} limit 1
      ) newest on true where ${MADE} having count(*) > 0
    ) totals, lateral (values ('created', created), ('accepted', accepted), ('delivered', delivered), ('confirmed', confirmed)) stage (series, count)`,

  /** Percentiles cannot be added up, so this keeps bands 5% wide, each with its longest wait in milliseconds. */
  "link-waits": tally(
    sql`floor(ln(greatest(wait, 1)) / ln(1.05::float8))::int`,
    sql`(select round(date_part('epoch', finished_at - created_at) * 1000) as wait
      from (select message_id, created_at from links where ${OF_ITS_MESSAGES} offset 0) links, lateral (
        select finished_at from attempts where message_id = links.message_id and outcome = 'accepted' and round = 1 offset 0
      ) accepted) waits`,
    sql`max(wait)`,
  ),
  /** Links that are still on their way, by when they were made. */
  "links-waiting": tally(
    sql`made`,
    sql`(select (select ${epochMs(sql`created_at`)} from links where message_id = deliveries.id) as made from deliveries
      where ${MADE} and state in ('pending_delivery', 'sending', 'unconfirmed', 'needs_review')
        and verification_id is not null and evidence is null and round = 1) waiting where made is not null`,
    sql`min(made)`,
  ),

  /** The series is a JSON array, which `readSenderCounts` reads. */
  senders: sql`select json_build_array(sender_domain, app, stream, template, provider, sent, bounced, complained)::text as series,
      count, null::float8 as amount from (
      select sender_domain, app, stream, template, provider, accepted_at is not null as sent, ${HAS_FATE.bounced} as bounced,
        ${HAS_FATE.complaints} as complained, count(*)::int as count
      from deliveries where ${MADE} group by 1, 2, 3, 4, 5, 6, 7, 8) alike`,

  /** What the span's messages have met. The series is a JSON array of canary, stream, template and field. */
  arms: tally(
    sql`json_build_array(canary, stream, template, field)`,
    sql`(select canary, stream, template, field, value from (
          select message_id, field, value from attempts, lateral (values
              ('throttled', (outcome = 'throttled')::int), ('delays', (delay_ms is not null)::int), ('delayMs', delay_ms)
            ) fields (field, value) where ${OF_ITS_MESSAGES} and outcome <> 'accepted' and value > 0
          union all select message_id, case when observed then 'observed' else 'suppressions' end, 1 from suppressions
            where ${OF_ITS_MESSAGES}
        ) met, lateral (select stream, template, canary from deliveries where id = message_id limit 1) message
      union all select canary, stream, template, 'deliveryMs', sum(greatest(0, date_part('epoch', delivered_at - accepted_at) * 1000))
        from deliveries where ${MADE} and state = 'delivered' group by 1, 2, 3) measured`,
    sql`sum(value)`,
  ),
} satisfies Record<string, SQL>;
export type TallyName = keyof typeof TALLIES;

export const tallyIn = (name: TallyName, cover: Cover): SQL =>
  countsIn(cover, sql`(select * from tallies where name = ${name})`, sql`series, count, amount`, TALLIES[name]);
