import { and, eq, gt, lte, type SQL, sql } from "drizzle-orm";
import { anyText, query } from "@/db/database";
import { servedLanes } from "@/db/schema/engine";
import { deliveries, QUEUED_LANE } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import { advanceWhere } from "@/lib/ledger/advance";
import type { Context } from "@/lib/ledger/context";
import { lanesIn } from "@/lib/ledger/rules";
import { within } from "@/lib/policy/apps";
import { hiddenFromOldWorkers, lanes } from "@/lib/policy/routing";
import type { Settings } from "@/lib/settings/settings";

/** Often enough that a running dispatcher's lanes never look unserved to another. */
export const routeReviewGap = ({ alerts }: Settings): number => Math.min(10 * SECOND, alerts.engineStalledFor / 4);

async function recordLanes({ db, clock }: Context, names: readonly string[]): Promise<void> {
  const servedAt = clock.now();
  await db
    .insert(servedLanes)
    .values(names.toSorted().map((lane) => ({ lane, servedAt })))
    .onConflictDoUpdate({ target: servedLanes.lane, set: { servedAt } });
}

/** Steps from one lane to the next in the index, so that the cost does not grow with the backlog. */
async function lanesWithMail({ db }: Context): Promise<string[]> {
  const after = (lane: SQL): SQL =>
    sql`(select ${QUEUED_LANE} from deliveries where ${QUEUED_LANE} > ${lane} order by 1 limit 1)`;
  const rows = await query<{ name: string }>(
    db,
    sql`with recursive found(name) as (select ${after(sql`''`)} union all select ${after(sql`name`)} from found where name is not null)
      select name from found where name is not null`,
  );
  return rows.map(({ name }) => name);
}

/** Records this process's lanes, shows people the mail that no process can route, and takes back what this one can. */
export async function reviewRoutes(ctx: Context): Promise<void> {
  const own = lanesIn(ctx.settings);
  await recordLanes(ctx, own);
  const wasUnroutable = and(eq(deliveries.state, "needs_review"), eq(deliveries.reason, "unroutable"));
  await advanceWhere(
    ctx,
    and(wasUnroutable, anyText(deliveries.lane, [...own, ...own.map(hiddenFromOldWorkers)])),
    () => ({ kind: "routable" }),
  );

  const foreign = (await lanesWithMail(ctx)).filter((lane) => !own.includes(lane));
  if (foreign.length === 0) return;
  // A rolling deploy has processes with different settings for a while.
  const longAgo = ctx.clock.now() - ctx.settings.alerts.engineStalledFor;
  const served = (await ctx.db.select().from(servedLanes).where(gt(servedLanes.servedAt, longAgo))).map(
    ({ lane }) => lane,
  );
  const unserved = foreign.filter((lane) => !served.includes(lane));
  await advanceWhere(
    ctx,
    and(anyText(QUEUED_LANE, unserved), lte(deliveries.dueAt, longAgo)),
    ({ app, stream, canary }) => ({
      kind: "unroutable",
      streamServed: [...own, ...served].includes(within(app, lanes.usual(stream, canary))),
    }),
  );
}
