import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText, query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { FAILURE_CLASS, IS_TERMINAL_FAILURE } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { type Cover, coverSince } from "@/lib/ledger/counts/periods";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { DUPLICATE_KINDS, duplicatesIn } from "./duplicates";
import { outcomesIn, type TallyName, tallyIn } from "./tallies";
import { bucketsOf } from "./window";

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

interface Frame {
  ctx: Context;
  cover: Cover;
  now: number;
  /** The index of the bar that a row's `at` falls in. */
  bucket: SQL;
}

/** Rows of `(bucket, series, value)`. */
const bars = ({ bucket }: Frame, series: SQL, value: SQL, from: SQL, where: SQL = sql`true`): SQL =>
  sql`select ${bucket}, ${series}, (${value})::float8 from ${from} counts where ${where} group by 1, 2`;

const ofTally = (frame: Frame, name: TallyName, value: SQL = sql`sum(count)`): SQL =>
  bars(frame, sql`series`, value, tallyIn(name, frame.cover));

const ofMessages = (frame: Frame, series: SQL, where?: SQL): SQL =>
  bars(frame, series, sql`sum(messages)`, outcomesIn(frame.cover), where);

/**
 * Seconds from a link's making to its acceptance, or until now while it is still on its way. Never below zero, though a
 * link may be made after `now` was read, or by a process whose clock is ahead.
 */
function linkWait({ cover, bucket, now }: Frame): SQL {
  const percentile = (share: number): SQL => sql`min(wait) filter (where so_far >= ${share}::numeric * total)`;
  return sql`select bucket, series, greatest(value, 0) / 1000 from (
      select bucket, array[${percentile(0.5)}, ${percentile(0.95)}, max(wait)] as waits from (
        select bucket, wait, sum(count) over (partition by bucket order by wait) as so_far, sum(count) over (partition by bucket) as total
        from (
          select ${bucket} as bucket, max(amount) as wait, sum(count) as count from ${tallyIn("link-waits", cover)} tally group by 1, series
          union all select ${bucket}, ${now}::float8 - amount, count from ${tallyIn("links-waiting", cover)} tally
        ) bands
      ) ranked group by bucket
    ) totals, unnest(array['p50', 'p95', 'longest'], waits) wait (series, value)`;
}

const intake = (frame: Frame): SQL => ofMessages(frame, sql`'messages'::text`);

/** Mail that neither verifies nor signs in. `unreported` was sent through a provider that never reports delivery. */
function notices(frame: Frame): SQL {
  const { settings, providers } = frame.ctx;
  const secret = Object.entries(settings.streams).flatMap(([name, { secret }]) => (secret ? name : []));
  const silent = [...providers.values()].flatMap(({ name, abilities }) => (abilities.eventLagMs === null ? name : []));
  const isSilent = anyText(sql`provider`, silent);
  const stages = sql`(select at, messages, series from ${outcomesIn(frame.cover)} outcomes, lateral (values
      ('created', true), ('accepted', sent), ('unreported', sent and ${isSilent}), ('delivered', state = 'delivered' and not ${isSilent})
    ) stage (series, reached) where reached and not ${anyText(sql`stream`, [VERIFICATION_STREAM, ...secret])})`;
  return bars(frame, sql`series`, sql`sum(messages)`, stages);
}

const CHARTS = {
  "link-wait": (frame) => [linkWait(frame)],
  failures: (frame) => [ofMessages(frame, FAILURE_CLASS, IS_TERMINAL_FAILURE)],
  duplicates: (frame) =>
    DUPLICATE_KINDS.map((kind) => bars(frame, sql`${kind}::text`, sql`sum(count)`, duplicatesIn(kind, frame.cover))),
  review: (frame) => [intake(frame), ofMessages(frame, sql`state`, sql`state = 'needs_review'`)],
  traffic: (frame) => [intake(frame), ofTally(frame, "attempts")],
  flow: (frame) => [intake(frame), ofTally(frame, "accepted")],
  throttled: (frame) => [ofTally(frame, "throttled")],
  delays: (frame) => [ofTally(frame, "delays", sql`sum(amount) / sum(count) / 1000`)],
  suppressions: (frame) => [ofTally(frame, "suppressions")],
  verifications: (frame) => [ofTally(frame, "funnel")],
  notices: (frame) => [notices(frame)],
} satisfies Record<string, (frame: Frame) => SQL[]>;

export type ChartName = keyof typeof CHARTS;
export const CHART_NAMES = Object.keys(CHARTS) as ChartName[];

export async function readChart(ctx: Context, name: string, window: number): Promise<Chart> {
  const chart = CHART_NAMES.find((known) => known === name);
  if (!chart) throw new Problem("not_found", `No chart has this name. The charts are ${CHART_NAMES.join(", ")}.`);
  const now = ctx.clock.now();
  const { since, stepMs, starts } = bucketsOf(now, window);
  const bucket = sql`least(floor((at - ${starts[0]}::float8) / ${stepMs}::float8)::int, ${starts.length - 1}::int)`;
  const rows = await report(ctx, async (read) => {
    const parts = CHARTS[chart]({ ctx, cover: await coverSince(read, since, starts), now, bucket });
    return query<{ bucket: number; series: string; value: number }>(
      read.db,
      sql`select * from (${sql.join(parts, sql` union all `)}) chart (bucket, series, value)`,
    );
  });
  const valuesIn = (index: number): Record<string, number> =>
    Object.fromEntries(rows.filter(({ bucket }) => bucket === index).map(({ series, value }) => [series, value]));
  return {
    stepMs,
    points: starts.map((start, index) => ({ at: iso(start), values: valuesIn(index) })),
  };
}
