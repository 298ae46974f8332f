import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { at, query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { FAILURE_CLASS } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { DUPLICATE_KINDS, duplicatesSince } from "./duplicates";
import { IS_TERMINAL_FAILURE } from "./signals";
import { type Buckets, bucketsOf, countWhere, madeSince } from "./window";

export const chartView = z
  .object({
    stepMs: z.int(),
    points: z.array(
      z.object({
        at: z.iso.datetime(),
        values: z.record(z.string(), z.number()).describe("By series. One with no rows is left out."),
      }),
    ),
  })
  .meta({ id: "Chart" });
export type Chart = z.output<typeof chartView>;

const ID = sql`id`;
const COUNT = sql`count(*)`;

/** Rows of `(bucket, series, value)` for what was made in the window. */
function byId(buckets: Buckets, series: SQL, from: SQL, where: SQL = sql`true`): SQL {
  return sql`select ${buckets.ofId(ID)}, ${series}, count(*)::float8 from ${from}
    where ${where} and ${madeSince(ID, buckets.since)} group by 1, 2`;
}

/** The same for attempts, which count when they started and not when their message came. */
function byAttempt(buckets: Buckets, series: SQL, where: SQL, value: SQL = COUNT): SQL {
  return sql`select ${buckets.ofTime(sql`started_at`)}, ${series}, ${value}::float8 from attempts
    where ${where} and started_at >= ${at(buckets.since)} group by 1, 2`;
}

/** A confirmed link proves the stages before it, even where the provider reports no delivery. */
function funnel(buckets: Buckets): SQL {
  const confirmed = sql`status = 'verified'`;
  return sql`select bucket, series, value::float8 from (
      select ${buckets.ofId(sql`verifications.id`)} as bucket, count(*) as created,
        ${countWhere(sql`${confirmed} or evidence is not null`)} as accepted,
        ${countWhere(sql`${confirmed} or state = 'delivered'`)} as delivered, ${countWhere(confirmed)} as confirmed
      from verifications left join lateral (
        select state, evidence from deliveries where id = message_id and not ${confirmed} limit 1
      ) newest on true
      where ${madeSince(sql`verifications.id`, buckets.since)} group by 1
    ) totals, lateral (values ('created', created), ('accepted', accepted), ('delivered', delivered), ('confirmed', confirmed)) stage (series, value)`;
}

/** Seconds from a link's making to its acceptance, or until now while it is still on its way. */
function linkWait(buckets: Buckets, now: number): SQL {
  const inWindow = madeSince(sql`message_id`, buckets.since);
  return sql`select bucket, series, value from (
      select ${buckets.ofId(sql`message_id`)} as bucket, percentile_disc(array[0.5, 0.95, 1]) within group (
        order by date_part('epoch', ended_at - created_at)) as waits
      from links join (
        select message_id, finished_at as ended_at from attempts where outcome = 'accepted' and round = 1 and ${inWindow}
        union all select id, ${at(now)} from deliveries
          where state in ('pending_delivery', 'sending', 'unconfirmed', 'needs_review') and evidence is null and round = 1
      ) ends using (message_id) where ${inWindow} group by 1
    ) totals, unnest(array['p50', 'p95', 'longest'], waits) wait (series, value)`;
}

const intake = (buckets: Buckets): SQL => byId(buckets, sql`'messages'::text`, sql`messages`);

const CHARTS = {
  "link-wait": (buckets, now) => [linkWait(buckets, now)],
  failures: (buckets) => [byId(buckets, FAILURE_CLASS, sql`deliveries`, IS_TERMINAL_FAILURE)],
  duplicates: (buckets) =>
    DUPLICATE_KINDS.map(
      (kind) =>
        sql`select ${buckets.ofTime(sql`happened_at`)}, ${kind}::text, count(*)::float8 from ${duplicatesSince(kind, buckets.since)} found group by 1`,
    ),
  review: (buckets) => [intake(buckets), byId(buckets, sql`state`, sql`deliveries`, sql`state = 'needs_review'`)],
  traffic: (buckets) => [intake(buckets), byAttempt(buckets, sql`'attempts'::text`, sql`true`)],
  throttled: (buckets) => [byAttempt(buckets, sql`provider`, sql`outcome = 'throttled'`)],
  delays: (buckets) => [
    byAttempt(buckets, sql`delay_reason`, sql`delay_reason is not null`, sql`(avg(delay_ms) / 1000)`),
  ],
  suppressions: (buckets) => [byId(buckets, sql`reason`, sql`suppressions`, sql`not observed`)],
  verifications: (buckets) => [funnel(buckets)],
} satisfies Record<string, (buckets: Buckets, now: number) => SQL[]>;

export type ChartName = keyof typeof CHARTS;
export const CHART_NAMES = Object.keys(CHARTS) as ChartName[];

export async function readChart(ctx: Context, name: string, window: number): Promise<Chart> {
  const chart = CHART_NAMES.find((known) => known === name);
  if (!chart) throw new Problem("not_found", `No chart has this name. The charts are ${CHART_NAMES.join(", ")}.`);
  const now = ctx.clock.now();
  const buckets = bucketsOf(now, window);
  const rows = await report(ctx, ({ db }) =>
    query<{ bucket: number; series: string; value: number }>(
      db,
      sql`select * from (${sql.join(CHARTS[chart](buckets, now), sql` union all `)}) chart (bucket, series, value)`,
    ),
  );
  const valuesIn = (index: number): Record<string, number> =>
    Object.fromEntries(rows.filter(({ bucket }) => bucket === index).map(({ series, value }) => [series, value]));
  return {
    stepMs: buckets.stepMs,
    points: buckets.starts.map((start, index) => ({ at: iso(start), values: valuesIn(index) })),
  };
}
