import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import type { z } from "zod";
import { lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { presentSuppression, type SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { listFilter, matching, STATES } from "./filter";

export const suppressionQuery = listFilter.extend(pageQuery.shape);

async function read(ctx: Context, where: SQL | undefined, limit: number): Promise<SuppressionView[]> {
  const rows = await ctx.db
    .select()
    .from(suppressions)
    .leftJoin(lifts, eq(lifts.id, suppressions.id))
    .where(where)
    .orderBy(desc(suppressions.id))
    .limit(limit);
  return rows.map((row) => presentSuppression(ctx, row.suppressions, row.lifts));
}

export async function listSuppressions(
  ctx: Context,
  { limit, cursor, state, ...filter }: z.output<typeof suppressionQuery>,
): Promise<Page<SuppressionView>> {
  const where = and(STATES[state], matching(ctx, filter), cursor ? lt(suppressions.id, cursor) : undefined);
  return toPage(await report(ctx, (reader) => read(reader, where, limit + 1)), limit);
}

/** Those that it lifted whole, and those that lost a cause and still stand for another. */
export async function listLiftedBy(
  ctx: Context,
  bulkLiftId: string,
  { limit, cursor }: z.output<typeof pageQuery>,
): Promise<Page<SuppressionView>> {
  if (!isId(bulkLiftId)) throw noSuch("bulk lift");
  const taken = sql`${suppressions.id} in (select id from lifts where bulk_lift_id = ${bulkLiftId}
    union all select subject_id::uuid from audit where action = 'suppression.lift_cause' and detail ->> 'bulkLiftId' = ${bulkLiftId})`;
  const where = and(taken, cursor ? lt(suppressions.id, cursor) : undefined);
  return toPage(await report(ctx, (reader) => read(reader, where, limit + 1)), limit);
}

export async function getSuppression(ctx: Context, id: string): Promise<SuppressionView> {
  const [found] = isId(id) ? await read(ctx, eq(suppressions.id, id), 1) : [];
  if (!found) throw noSuch("suppression");
  return found;
}

export function revealSuppression(ctx: Context, id: string): Promise<{ address: string }> {
  return transact(ctx, async (tx) => {
    const [row] = isId(id) ? await tx.db.select().from(suppressions).where(eq(suppressions.id, id)) : [];
    if (!row) throw noSuch("suppression");
    if (!row.address) throw new Problem("content_removed", "This address was erased. Only its hash is kept.");
    await apply(tx, { audit: [{ action: "suppression.reveal", subjectId: id }] });
    return { address: tx.vault.open(row.address) };
  });
}
