import { sql } from "drizzle-orm";
import { query } from "@/db/database";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { SECOND } from "@/lib/base/clock";
import { type Context, transact } from "@/lib/ledger/context";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { compareWithLists, takeLargeLift } from "./large-lift";
import { liftDueAtProviders } from "./lift-at-providers";
import { retryAfterBulkLift, retryAfterLift } from "./retry-freed";

/** How long providers are asked before the mail that this has freed is retried. */
const TURN_MS = SECOND;

/** There seldom is one, and looking for each kind of work takes fourteen statements. */
async function hasUnfinishedLift({ db }: Context): Promise<boolean> {
  const found = await query(
    db,
    sql`select where exists (select from ${lifts} where due_at is not null) or exists (select from ${lifts} where retry_waiting)
      or exists (select from ${bulkLifts} where lists_to_read)`,
  );
  return found.length > 0;
}

/** Finishes lifts: takes each address off the providers' own lists, then retries its mail where that was asked for. */
export async function runLifts(ctx: Context, limits: PassLimits): Promise<Counts> {
  const counts = { asked: 0, released: 0 };
  while (hasTime(ctx, limits) && (await hasUnfinishedLift(ctx))) {
    const large = await transact(ctx, takeLargeLift);
    const asked = await liftDueAtProviders(ctx, {
      ...limits,
      until: Math.min(limits.until, ctx.clock.now() + TURN_MS),
    });
    const released = (await transact(ctx, retryAfterBulkLift)) + (await transact(ctx, retryAfterLift));
    if (released > 0) ctx.wake();
    if (large) await compareWithLists(ctx, large, limits);
    counts.asked += asked;
    counts.released += released;
    if (asked + released === 0 && !large) break;
  }
  return counts;
}
