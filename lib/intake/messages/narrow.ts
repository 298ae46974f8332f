import { and, or, type SQL, sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import { PERIOD_MS, periodOf, readStalePeriods, type Span, spanOf } from "@/lib/ledger/counts/periods";
import type { MessageState } from "@/lib/policy/vocabulary";
import { countsFate } from "./fates";
import { countedCondition, given, type MessageFilter } from "./filter";
import { isHeldUpBy, isLate } from "./held-up";

// An index for each filter would be written by every send. The counts by period serve instead: they say which periods
// have a match, and mostly how many.

/** Filters that have an index of their own. */
const LOOK_UPS = ["ids", "to", "accountId", "reference", "idempotencyKey", "tag"] as const;

/** Filters that the counts have no column for, so that only the rows say how many match. */
const UNCOUNTED = ["sender", "senderDomain", "senderHeld", "heldUpBy", "inDoubt"] as const;

const hasAny = (filter: MessageFilter, names: readonly (keyof MessageFilter)[]): boolean =>
  names.some((name) => filter[name] !== undefined);

const WAITS = sql`(state in ('pending_delivery', 'sending'))`;

/** The counts that hold such mail. The queue's indexes find it, where a month of scheduled mail would hide it. */
const countsHolding = (mail: SQL): SQL =>
  sql`(period, state) in (select period_of(id), state from deliveries where ${mail})`;

/** Rows of `(period, state, messages, shared, exact)`. Where it is not exact there may be fewer messages, but never more. */
function storedMatches(ctx: Context, filter: MessageFilter): SQL {
  const { domain, fate, sent, due, heldUpBy, since, until, changedSince } = filter;
  const now = ctx.clock.now();
  const changed = (column: SQL): SQL | undefined => given(changedSince, (time) => sql`${column} >= ${at(time)}`);
  const matches = and(
    countedCondition(ctx, filter),
    due ? countsHolding(isLate(now)) : undefined,
    given(heldUpBy, (provider) => countsHolding(isHeldUpBy(ctx.settings, provider, now))),
    fate && or(...fate.map(countsFate)),
    given(sent, (value) => sql`sent = ${value}`),
    given(since, (time) => sql`period >= ${periodOf(time)}`),
    given(until, (time) => sql`period <= ${periodOf(time)}`),
    changed(sql`last_changed_at`),
  );
  const exact = and(
    hasAny(filter, UNCOUNTED) ? sql`false` : sql`true`,
    given(due, () => sql`not ${WAITS}`),
    ...[since, until].map((edge) => given(edge, (time) => sql`period <> ${periodOf(time)}`)),
    changed(sql`first_changed_at`),
  );
  return sql`(select period, state, messages, shared, ${exact} as exact
    from ${domain === undefined ? sql`message_counts` : sql`domain_counts`} deliveries where ${matches ?? sql`true`})`;
}

function spansWithin({ since = 0, until = Number.POSITIVE_INFINITY }: MessageFilter, periods: number[]): Span[] {
  return [...new Set(periods)]
    .filter((period) => (period + 1) * PERIOD_MS > since && period * PERIOD_MS < until)
    .sort((a, b) => a - b)
    .map(spanOf);
}

/** Where the filter's messages can be, oldest first. Null if an index finds them sooner. */
export async function spansWithMatches(ctx: Context, filter: MessageFilter): Promise<Span[] | null> {
  const { state, since, until, ...others } = filter;
  const narrows = ctx.actor.app || Object.values(others).some((value) => value !== undefined);
  if (!narrows || hasAny(filter, LOOK_UPS)) return null;
  const stale = await readStalePeriods(ctx);
  const stored = await query<{ period: number }>(
    ctx.db,
    sql`select distinct period from ${storedMatches(ctx, filter)} matches`,
  );
  return spansWithin(filter, [...stale, ...stored.map(({ period }) => period)]);
}

/** One state's messages or addresses: so many for certain, and whatever matches in these spans. */
export interface Share {
  counted: number;
  spans: Span[];
}

export type Unit = "messages" | "addresses";

/** Null if an index finds the filter's messages sooner. */
export async function sharesByState(
  ctx: Context,
  filter: MessageFilter,
): Promise<((state: MessageState, unit: Unit) => Share) | null> {
  if (hasAny(filter, LOOK_UPS)) return null;
  const stale = new Set(await readStalePeriods(ctx));
  const stored = await query<{ period: number; state: string; messages: number; shared: boolean; exact: boolean }>(
    ctx.db,
    sql`select period, state, sum(messages)::int as messages, bool_or(shared) as shared, bool_and(exact) as exact
      from ${storedMatches(ctx, filter)} matches group by period, state`,
  );
  return (state, unit) => {
    const own = stored.filter((row) => row.state === state && !stale.has(row.period));
    // The counts are of addresses, and do not say how many messages have those that share one.
    const holds = ({ exact, shared }: (typeof own)[number]): boolean => exact && (unit === "addresses" || !shared);
    const unsure = own.filter((row) => !holds(row)).map(({ period }) => period);
    return {
      counted: own.filter(holds).reduce((sum, { messages }) => sum + messages, 0),
      spans: spansWithin(filter, [...stale, ...unsure]),
    };
  };
}
