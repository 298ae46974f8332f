import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { array, json, query } from "@/db/database";
import { iso, MINUTE } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import type { Context } from "../context";

/** The database's `period_of` has the same number. Every chart of a day or more has bars of whole periods. */
export const PERIOD_MS = 30 * MINUTE;
export const LAST_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff";
const END_OF_TIME = Date.UTC(9999, 0);

export const periodOf = (time: number): number => Math.floor(time / PERIOD_MS);

/** A stretch of time that is read from the rows. */
export interface Span {
  from: number;
  to: number;
}

export const spanOf = (period: number): Span => ({ from: period * PERIOD_MS, to: (period + 1) * PERIOD_MS });

/** Conditions for a query that `fromRows` runs. */
export const inSpan = (id: SQLWrapper): SQL => sql`${id} >= span.first_id and ${id} < span.next_id`;
export const duringSpan = (time: SQLWrapper): SQL => sql`${time} >= span.starts and ${time} < span.ends`;

/** The rows of `select` for each span in turn, each with the span's start as `at`. */
export function fromRows(spans: readonly Span[], select: SQL): SQL {
  const bounds = spans.map(({ from, to }) => {
    const [starts, ends] = [Math.min(from, END_OF_TIME), Math.min(to, END_OF_TIME)];
    return { at: from, starts: iso(starts), ends: iso(ends), first_id: firstIdAt(from), next_id: firstIdAt(to) };
  });
  // The offset keeps the planner from making one join of it, which could pass over a whole table.
  return sql`(select span.at, found.* from json_to_recordset(${json(bounds)})
      as span (at float8, starts timestamptz, ends timestamptz, first_id uuid, next_id uuid),
    lateral (select * from (${select}) each_span offset 0) found)`;
}

export async function readStalePeriods({ db }: Context): Promise<number[]> {
  const rows = await query<{ period: number }>(db, sql`select distinct period from stale_periods order by 1`);
  return rows.map(({ period }) => period);
}

/** A window, parted into the periods whose stored counts hold and the spans that must be read from the rows. */
export interface Cover {
  since: number;
  spans: Span[];
  /** Conditions on a table of counts. Between them they take every period that lies wholly in the window. */
  isCounted: SQL;
  isStale: SQL;
}

/** `cuts` are times that no span or counted period may straddle, such as the starts of a chart's bars. */
export async function coverSince(ctx: Context, since: number, cuts: readonly number[] = []): Promise<Cover> {
  const from = Math.max(0, since);
  const first = Math.ceil(from / PERIOD_MS);
  const cutPeriods = cuts.filter((cut) => cut % PERIOD_MS !== 0).map(periodOf);
  const stale = [...new Set([...(await readStalePeriods(ctx)), ...cutPeriods])].filter((period) => period >= first);
  const spans = [{ from, to: first * PERIOD_MS }, ...stale.map(spanOf)].flatMap((span) => {
    const starts = [span.from, ...cuts.filter((cut) => cut > span.from && cut < span.to)];
    return starts.map((start, index) => ({ from: start, to: starts[index + 1] ?? span.to }));
  });
  const isStale = sql`period = any(${array(stale, "int")})`;
  return { since, spans, isStale, isCounted: sql`period >= ${first} and not ${isStale}` };
}

/** The same for a window that has an end. */
export async function coverBetween(
  ctx: Context,
  since: number,
  until: number,
  cuts: readonly number[],
): Promise<Cover> {
  const { spans, isStale, isCounted } = await coverSince(ctx, since, [...cuts.filter((cut) => cut < until), until]);
  const isBefore = sql`period < ${periodOf(until)}`;
  return {
    since,
    spans: spans.filter(({ from }) => from < until),
    isStale: sql`${isStale} and ${isBefore}`,
    isCounted: sql`${isCounted} and ${isBefore}`,
  };
}

/** Stored counts and those made now by `select`, as one table with `at` and these columns. */
export const countsIn = (cover: Cover, stored: SQL, columns: SQL, select: SQL): SQL =>
  sql`(select period * ${PERIOD_MS}::float8 as at, ${columns} from ${stored} stored where ${cover.isCounted}
    union all select at, ${columns} from ${fromRows(cover.spans, select)} made)`;
