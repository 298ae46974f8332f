import { and, desc, eq, gt, sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { BULK_ACTIONS, type BulkActionRow, bulkActions, bulkItems } from "@/db/schema/bulk";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import type { Problem } from "@/lib/base/errors";
import { firstIdAt, isId, newId } from "@/lib/base/ids";
import { noteInput } from "@/lib/base/parse";
import { filterCondition, messageFilter } from "@/lib/intake/messages/filter";
import type { Actor } from "@/lib/ledger/actor";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/lock";
import { section } from "@/lib/settings/fields";
import { checkProvider, planAction } from "./plan";

export const bulkInput = section({
  action: z.enum(BULK_ACTIONS),
  filter: messageFilter.refine((filter) => Object.keys(filter).length > 0, "must name at least one condition"),
  provider: z.string().optional().describe("For a retry through another provider."),
  dryRun: z.boolean().optional(),
  acceptDuplicateRisk: z.boolean().optional(),
  note: noteInput,
});

export type BulkInput = z.output<typeof bulkInput>;

export interface BulkOrder extends BulkInput {
  actor: Actor;
}

export const bulkActionView = z
  .object({
    id: z.uuid(),
    action: z.enum(BULK_ACTIONS),
    state: z.enum(["running", "done"]),
    dryRun: z.boolean(),
    matched: z.int(),
    done: z.int(),
    skipped: z.int(),
    skippedBy: z
      .record(z.string(), z.int())
      .describe("By the code of the refusal, such as duplicate_risk, suppressed or expired."),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "BulkAction" });

export type BulkActionView = z.output<typeof bulkActionView>;

function present({ vault }: Context, { order, createdAt, turn, ...row }: BulkActionRow): BulkActionView {
  const skipped = Object.values(row.skippedBy).reduce((sum, count) => sum + count, 0);
  return {
    ...row,
    state: row.state === "done" ? "done" : "running",
    skipped,
    dryRun: vault.open<BulkOrder>(order).dryRun ?? false,
    createdAt: iso(createdAt),
  };
}

export function tally(counts: Record<string, number>, refused: readonly Problem[]): Record<string, number> {
  const next = { ...counts };
  for (const { code } of refused) next[code] = (next[code] ?? 0) + 1;
  return next;
}

const PREVIEW_BATCH = 1000;

async function preview(ctx: Context, input: BulkInput): Promise<Pick<BulkActionRow, "matched" | "skippedBy">> {
  const result = { matched: 0, skippedBy: {} };
  for (let after: string | undefined = firstIdAt(0); after; ) {
    const from: string = after;
    // A batch at a time, so that a large preview keeps no long transaction open.
    after = await report(ctx, async (reading) => {
      const condition = and(filterCondition(reading, input.filter), gt(deliveries.id, from));
      const rows = await reading.db
        .select()
        .from(deliveries)
        .where(condition)
        .orderBy(deliveries.id)
        .limit(PREVIEW_BATCH);
      result.matched += rows.length;
      result.skippedBy = tally(result.skippedBy, (await planAction(reading, rows, input)).refused);
      return rows[PREVIEW_BATCH - 1]?.id;
    });
  }
  return result;
}

/** Orders an action on everything that matches now. A dry run only counts what it would skip. */
export async function startBulkAction(ctx: Context, input: BulkInput): Promise<BulkActionView> {
  checkProvider(ctx, input.provider);
  const now = ctx.clock.now();
  const order = ctx.vault.seal<BulkOrder>({ ...input, actor: ctx.actor });
  const blank = { id: newId(now), createdAt: now, action: input.action, order, done: 0, turn: 0, skippedBy: {} };
  const store = async (tx: Context, row: BulkActionRow): Promise<BulkActionView> => {
    await tx.db.insert(bulkActions).values(row);
    return present(tx, row);
  };
  if (input.dryRun) return store(ctx, { ...blank, ...(await preview(ctx, input)), state: "done" });

  return transact(ctx, async (tx) => {
    const [counted] = await query<{ matched: number }>(
      tx.db,
      sql`with listed as (
            insert into ${bulkItems} (action_id, message_id, version)
            select ${blank.id}::uuid, id, version from ${deliveries} where ${filterCondition(tx, input.filter) ?? sql`false`} returning 1
          ) select count(*)::int as matched from listed`,
    );
    const matched = counted?.matched ?? 0;
    const detail = {
      matched,
      filter: Object.keys(input.filter),
      provider: input.provider,
      acceptDuplicateRisk: input.acceptDuplicateRisk,
    };
    await apply(tx, { audit: [{ action: `bulk.${input.action}`, subjectId: blank.id, note: input.note, detail }] });
    return store(tx, { ...blank, matched, state: matched > 0 ? "running" : "done" });
  });
}

export async function getBulkAction(ctx: Context, id: string): Promise<BulkActionView> {
  const [row] = isId(id) ? await ctx.db.select().from(bulkActions).where(eq(bulkActions.id, id)) : [];
  if (!row) throw noSuch("bulk action");
  return present(ctx, row);
}

export async function runningBulkActions(ctx: Context): Promise<BulkActionView[]> {
  const rows = await ctx.db
    .select()
    .from(bulkActions)
    .where(eq(bulkActions.state, "running"))
    .orderBy(desc(bulkActions.id));
  return rows.map((row) => present(ctx, row));
}
