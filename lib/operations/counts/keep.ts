import { sql } from "drizzle-orm";
import { query } from "@/db/database";
import { type Context, transact } from "@/lib/ledger/context";
import { periodOf } from "@/lib/ledger/counts/periods";
import { type Counts, hasTime, inBatches, type PassLimits, withRest } from "@/lib/ledger/pass";
import { compareContents } from "./compare-contents";
import { recount } from "./recount";

const COMPARED_AT_ONCE = 10_000;
/** Pages are slow while much is stale, so this rests only as long as it works. */
const REST = 1;

/** Leaves one mark for each period, and gives the periods that are over: the longest stale first, and then the newest. */
async function gatherMarks({ db, clock }: Context): Promise<number[]> {
  const marks = await query<{ period: number }>(
    db,
    sql`with taken as (delete from stale_periods returning *),
        kept as (insert into stale_periods select period, min(marked_at) from taken group by period returning *)
      select period from kept where period < ${periodOf(clock.now())} order by marked_at, period desc`,
  );
  return marks.map(({ period }) => period);
}

/** Runs `work` unless another process is at the counts. */
function alone<T>(ctx: Context, work: (tx: Context) => Promise<T>): Promise<T | null> {
  return transact(ctx, async (tx) => {
    const [lock] = await query<{ taken: boolean }>(
      tx.db,
      sql`select pg_try_advisory_xact_lock(hashtextextended('counts', 0)) as taken,
        set_config('jit', 'off', true), set_config('random_page_cost', '1.1', true)`,
    );
    return lock?.taken ? work(tx) : null;
  });
}

/** Counts the periods that are over and stale. Reads are exact without it, only slower. */
export async function keepCounts(ctx: Context, limits: PassLimits): Promise<Counts> {
  const step = <T>(work: (tx: Context) => Promise<T>): Promise<T | null> =>
    withRest(ctx, limits, REST, () => alone(ctx, work));
  const stale = (await alone(ctx, gatherMarks)) ?? [];
  // Half the time at most, so that neither waits for the other's backlog.
  const half = { ...limits, until: (ctx.clock.now() + limits.until) / 2 };
  const compare = (within: PassLimits): Promise<number> =>
    inBatches(ctx, within, COMPARED_AT_ONCE, async (size) => (await step((tx) => compareContents(tx, size))) ?? 0);
  let compared = await compare(half);
  let periods = 0;
  for (const period of stale) {
    if (!hasTime(ctx, limits) || (await step((tx) => recount(tx, period))) === null) break;
    periods++;
  }
  if (compared >= COMPARED_AT_ONCE) compared += await compare(limits);
  return { periods, compared };
}
