import { count, eq, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { bulkActions } from "@/db/schema/bulk";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { isId } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { KEPT_BY_A_PROVIDER } from "./retry-freed";

export const bulkLiftProgressView = z.object({
  id: z.uuid(),
  state: z.enum(["running", "done"]),
  lifted: z.int(),
  liftedAtProviders: z.int().describe("0 for the undo of an import, which changes no provider's list."),
  keptByProviders: z.int().describe("A provider still lists these, so what they blocked is not retried."),
  bulkActionIds: z.array(z.uuid()).describe("The bulk actions that retry the blocked messages."),
  retries: z.object({ waiting: z.int(), done: z.int(), skipped: z.int() }).describe("Of those actions together."),
});
export type BulkLiftProgress = z.output<typeof bulkLiftProgressView>;

async function sumRetries({ db }: Context, ids: readonly string[]): Promise<BulkLiftProgress["retries"]> {
  const { matched, done, skippedBy } = bulkActions;
  const sums = { waiting: 0, done: 0, skipped: 0 };
  for (const row of await db.select({ matched, done, skippedBy }).from(bulkActions).where(anyId(bulkActions.id, ids))) {
    const skipped = Object.values(row.skippedBy).reduce((sum, some) => sum + some, 0);
    sums.waiting += row.matched - row.done - skipped;
    sums.done += row.done;
    sums.skipped += skipped;
  }
  return sums;
}

export async function bulkLiftProgress(ctx: Context, id: string): Promise<BulkLiftProgress> {
  const among = (condition: SQL) => sql<number>`count(${lifts.id}) filter (where ${condition})::int`;
  const [row] = !isId(id)
    ? []
    : await ctx.db
        .select({
          bulkActionIds: bulkLifts.bulkActionIds,
          lifted: count(lifts.id),
          liftedAtProviders: among(
            sql`${lifts.dueAt} is null and ${lifts.providers} <> '[]' and not ${KEPT_BY_A_PROVIDER}`,
          ),
          keptByProviders: among(sql`${lifts.dueAt} is null and ${KEPT_BY_A_PROVIDER}`),
          waiting: among(sql`${lifts.dueAt} is not null or ${lifts.retryWaiting}`),
        })
        .from(bulkLifts)
        .leftJoin(lifts, eq(lifts.bulkLiftId, bulkLifts.id))
        .where(eq(bulkLifts.id, id))
        .groupBy(bulkLifts.id);
  if (!row) throw noSuch("bulk lift");
  const { waiting, ...progress } = row;
  const retries = await sumRetries(ctx, row.bulkActionIds);
  return { id, state: waiting > 0 ? "running" : "done", ...progress, retries };
}
