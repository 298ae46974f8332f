import { hash } from "node:crypto";
import { and, eq, gt, lt, lte, ne, not, or, type SQL, sql } from "drizzle-orm";
import { anyText } from "@/db/database";
import { dispatchers, type Served } from "@/db/schema/engine";
import { deliveries, QUEUED_STREAM } from "@/db/schema/messages";
import { DAY, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { advanceWhere } from "@/lib/ledger/deliveries/advance";
import { type Queue, readDueQueues } from "@/lib/ledger/deliveries/queues";
import type { Settings } from "@/lib/settings/settings";

/** Often enough that a running dispatcher never looks gone to another. */
export const routeReviewGap = ({ alerts }: Settings): number => Math.min(10 * SECOND, alerts.engineStalledFor / 4);

const servedBy = ({ apps, streams, providers }: Settings): Served => ({
  apps: Object.keys(apps),
  streams: Object.keys(streams),
  providers: Object.keys(providers),
});

const routes = ({ apps, streams, providers }: Served, { app, stream, route, routeProvider }: Queue): boolean =>
  apps.includes(app) && streams.includes(stream) && (route !== "only" || providers.includes(routeProvider ?? ""));

/** The same, as a condition on `deliveries`. */
const isRoutedBy = ({ apps, streams, providers }: Served): SQL =>
  sql`(${anyText(deliveries.app, apps)} and ${anyText(deliveries.stream, streams)}
    and ${or(ne(deliveries.route, "only"), anyText(deliveries.routeProvider, providers))})`;

/** Records what this process serves, shows people the mail that no process can route, and takes back what this one can. */
export async function reviewRoutes(ctx: Context): Promise<void> {
  const { db, settings } = ctx;
  const [own, seenAt] = [servedBy(settings), ctx.clock.now()];
  await db
    .insert(dispatchers)
    .values({ digest: hash("sha256", JSON.stringify(own)), served: own, seenAt })
    .onConflictDoUpdate({ target: dispatchers.digest, set: { seenAt } });
  await db.delete(dispatchers).where(lt(dispatchers.seenAt, seenAt - DAY));

  const wasUnroutable = and(eq(deliveries.state, "needs_review"), eq(deliveries.reason, "unroutable"));
  await advanceWhere(ctx, and(wasUnroutable, isRoutedBy(own)), (_, bars) => ({ kind: "routable", ...bars }));

  const foreign = (await readDueQueues(ctx)).filter((queue) => !routes(own, queue));
  if (foreign.length === 0) return;
  // While settings change, processes have different ones for a while.
  const longAgo = seenAt - settings.alerts.engineStalledFor;
  const running = await db.select().from(dispatchers).where(gt(dispatchers.seenAt, longAgo));
  const stranded = and(
    anyText(
      QUEUED_STREAM,
      foreign.map(({ stream }) => stream),
    ),
    lte(deliveries.dueAt, longAgo),
    ...running.map(({ served }) => not(isRoutedBy(served))),
  );
  await advanceWhere(ctx, stranded, () => ({ kind: "unroutable" }));
}
