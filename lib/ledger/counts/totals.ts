import { type SQL, sql } from "drizzle-orm";
import { json, query } from "@/db/database";
import type { DeliveryRow } from "@/db/schema/messages";
import { totals } from "@/db/schema/totals";
import { SECOND } from "@/lib/base/clock";
import { timeOf } from "@/lib/base/ids";
import type { Step } from "@/lib/policy/delivery";
import type { Outcome } from "@/lib/policy/vocabulary";
import type { Context } from "../context";
import { type Counts, inBatches, type PassLimits } from "../pass";

// A series is a kind and its labels, with spaces between, which no name may hold:
//   messages STREAM, attempts STREAM PROVIDER OUTCOME, accepted STREAM BUCKET, accepted_ms STREAM

const FOLD_BATCH = 50_000;

/** Upper bounds, in seconds. */
export const ACCEPT_BUCKETS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 14_400, Number.POSITIVE_INFINITY];

/** What one transaction adds to the totals. It commits with what it counts, so a crash loses both or neither. */
export class Tally {
  readonly #amounts = new Map<string, number>();

  addAttempt(stream: string, provider: string, outcome: Outcome): void {
    this.#add(`attempts ${stream} ${provider} ${outcome}`, 1);
  }

  /** Counts a step that was written, if it is its delivery's first acceptance. */
  addStep({ before, after: { id, stream, sendAt, acceptedAt, changedAt } }: Step<DeliveryRow>): void {
    if (before.acceptedAt !== null || acceptedAt === null) return;
    // Two processes' clocks may differ.
    const ms = Math.max(0, Math.round(changedAt - Math.max(timeOf(id), sendAt ?? 0)));
    this.#add(`accepted ${stream} ${ACCEPT_BUCKETS.find((bound) => ms <= bound * SECOND)}`, 1);
    this.#add(`accepted_ms ${stream}`, ms);
  }

  async write({ db }: Context): Promise<void> {
    if (this.#amounts.size === 0) return;
    const amounts = json(Object.fromEntries(this.#amounts));
    await db.execute(sql`insert into totals select key, value::bigint from json_each_text(${amounts})`);
  }

  #add(series: string, amount: number): void {
    this.#amounts.set(series, (this.#amounts.get(series) ?? 0) + amount);
  }
}

/** For the WITH of a statement whose part `stored` gives the `stream` of each new message. */
export const countMessages = (stored: string): SQL =>
  sql.raw(`insert into totals select 'messages ' || stream, count(*) from ${stored} group by stream`);

/** Gives the number of rows that it folded. Those that another process is folding are left to it. */
async function foldSome({ db }: Context, limit: number): Promise<number> {
  const [folded] = await query<{ count: number }>(
    db,
    sql`with parts as (
          delete from totals where ctid = any(array(
            select ctid from totals where series in (select series from totals group by series having count(*) > 1)
            limit ${limit} for update skip locked
          )) returning series, amount
        ), summed as (
          insert into totals select series, sum(amount) from parts group by series
        )
        select count(*)::int from parts`,
  );
  return folded?.count ?? 0;
}

/** Leaves one row for each series. */
export async function foldTotals(ctx: Context, limits: PassLimits): Promise<Counts> {
  return { rows: await inBatches(ctx, limits, FOLD_BATCH, (size) => foldSome(ctx, size)) };
}

export interface Total {
  kind: string;
  labels: string[];
  amount: number;
}

export async function readTotals({ db }: Context): Promise<Total[]> {
  const rows = await db
    .select({ series: totals.series, amount: sql`sum(${totals.amount})`.mapWith(Number) })
    .from(totals)
    .groupBy(totals.series)
    .orderBy(totals.series);
  return rows.map(({ series, amount }) => {
    const [kind = "", ...labels] = series.split(" ");
    return { kind, labels, amount };
  });
}
