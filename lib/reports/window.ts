import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { z } from "zod";
import { DAY, HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { duration } from "@/lib/base/duration";
import { firstIdAt } from "@/lib/base/ids";
import { section } from "@/lib/settings/fields";

export const windowQuery = section({
  window: duration.pipe(z.number().max(90 * DAY, "must be 90d at most")).prefault("1h"),
});

/** Rows made at `time` or later, as a range of their primary key. */
export const madeSince = (id: SQLWrapper, time: number): SQL => sql`${id} >= ${firstIdAt(time)}::uuid`;

/** A time from hand-written SQL, as the milliseconds that the program uses. */
export const epochMs = (time: SQLWrapper): SQL<number> => sql`round(extract(epoch from ${time}) * 1000)::float8`;

export const countWhere = (condition: SQLWrapper): SQL<number> => sql`(count(*) filter (where ${condition}))::int`;

const MOST_BUCKETS = 60;
const STEPS = [5 * SECOND, 15 * SECOND, MINUTE, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 12 * HOUR];

export interface Buckets {
  since: number;
  stepMs: number;
  /** On round times, so that a bar keeps its place from one refresh to the next. */
  starts: number[];
}

export function bucketsOf(now: number, window: number): Buckets {
  const since = now - window;
  const stepMs = STEPS.find((step) => window / step <= MOST_BUCKETS) ?? 2 * DAY;
  const first = Math.floor(since / stepMs);
  const starts = Array.from({ length: Math.floor(now / stepMs) - first + 1 }, (_, index) => (first + index) * stepMs);
  return { since, stepMs, starts };
}
