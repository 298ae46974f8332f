import { and, desc, eq, gt, isNull, ne, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId, query } from "@/db/database";
import { BULK_ACTIONS, type BulkActionRow, bulkActions, bulkItems } from "@/db/schema/bulk";
import { deliveries } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { firstIdAt, isId, newId } from "@/lib/base/ids";
import { noteInput } from "@/lib/base/parse";
import { filterCondition, messageFilter } from "@/lib/intake/messages/filter";
import type { Actor } from "@/lib/ledger/actor";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { inCompanyOf, withCompany } from "@/lib/ledger/messages/copies";
import {
  openSelection,
  type Selected,
  saveSelection,
  selectionInput,
  selectionView,
} from "@/lib/ledger/messages/selection";
import { section } from "@/lib/settings/fields";
import { retryChoices, withoutCopies } from "./act";
import { addressesNamedBy } from "./action";
import { planAction } from "./plan";
import { checkChoices } from "./plan-retry";

export const bulkInput = section({
  action: z.enum(BULK_ACTIONS),
  filter: messageFilter.refine((filter) => Object.keys(filter).length > 0, "must name at least one condition"),
  ...retryChoices,
  withoutCopies,
  dryRun: z.boolean().optional().describe("Only count, and give a `selection`."),
  selection: selectionInput,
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
    matched: z.int().describe("Addresses, as are the other counts."),
    done: z.int(),
    skipped: z.int(),
    skippedBy: z
      .record(z.string(), z.int())
      .describe("By the code of the refusal, such as duplicate_risk, suppressed or expired; or cancelled."),
    cancelled: z.boolean().describe("It was stopped. What it had not reached counts as skipped."),
    selection: selectionView,
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "BulkAction" });

export type BulkActionView = z.output<typeof bulkActionView>;

function present({ vault }: Context, { order, createdAt, turn, ...row }: BulkActionRow): BulkActionView {
  const { dryRun = false, selection } = vault.open<BulkOrder>(order);
  return {
    ...row,
    dryRun,
    skipped: Object.values(row.skippedBy).reduce((sum, count) => sum + count, 0),
    cancelled: "cancelled" in row.skippedBy,
    selection: (dryRun && selection) || null,
    createdAt: iso(createdAt),
  };
}

export function tally(counts: Record<string, number>, codes: readonly string[]): Record<string, number> {
  const next = { ...counts };
  for (const code of codes) next[code] = (next[code] ?? 0) + 1;
  return next;
}

/** The addresses that match. Ids with no state or reason beside them name what they would in an action on each. */
async function toActOn(ctx: Context, input: BulkInput): Promise<SQL | undefined> {
  const { filter, withoutCopies } = input;
  const matches = filterCondition(ctx, filter) ?? sql`false`;
  if (!filter.ids) return and(matches, withoutCopies ? isNull(deliveries.copyOf) : undefined);
  if (!withoutCopies && (filter.state || filter.reason)) return matches;
  const rows = await ctx.db.select().from(deliveries).where(anyId(deliveries.id, filter.ids));
  const company = await withCompany(ctx, rows);
  const named = rows.flatMap((row) => addressesNamedBy(row, company, input).map(({ id }) => id));
  return and(matches, anyId(deliveries.id, named));
}

const PREVIEW_BATCH = 1000;

/** In place of a version, for a row that its preview skipped for a cause which can pass without the row changing. */
export const NOT_COUNTED = 0;
const PASSING = ["suppressed", "superseded"];

async function preview(
  ctx: Context,
  input: BulkInput,
): Promise<{ rows: Selected[]; skippedBy: Record<string, number> }> {
  const selected = input.selection && (await openSelection(ctx, "messages", input.selection));
  const within = selected ? sql`${deliveries.id} in (select id from ${selected})` : undefined;
  const condition = and(await toActOn(ctx, input), within);
  const result = { rows: [] as Selected[], skippedBy: {} };
  const seen = new Set<string>();
  for (let after: string | undefined = firstIdAt(0); after; ) {
    const from: string = after;
    // A batch at a time, so that a large preview keeps no long transaction open.
    after = await report(ctx, async (reading) => {
      const matching = (more: SQL | undefined) => reading.db.select().from(deliveries).where(and(condition, more));
      const page = await matching(gt(deliveries.id, from)).orderBy(deliveries.id).limit(PREVIEW_BATCH);
      // Whether a request in doubt can be repeated depends on all its members, so they are judged together.
      const company = inCompanyOf(page.filter(({ inDoubt }) => inDoubt));
      const rows = [...page, ...(company ? await matching(company) : [])].filter(
        ({ id }) => !seen.has(id) && seen.add(id),
      );
      const { refused } = await planAction(reading, rows, input);
      for (const { id, version } of rows)
        result.rows.push({ id, version: PASSING.includes(refused.get(id)?.code ?? "") ? NOT_COUNTED : version });
      result.skippedBy = tally(
        result.skippedBy,
        [...refused.values()].map(({ code }) => code),
      );
      return page[PREVIEW_BATCH - 1]?.id;
    });
  }
  return result;
}

/** Lists the addresses that an action is to take, and counts them. */
async function listItems(tx: Context, id: string, input: BulkInput): Promise<number> {
  const { selection } = input;
  const source = selection
    ? await openSelection(tx, "messages", selection)
    : sql`${deliveries} where ${await toActOn(tx, input)}`;
  const [counted] = await query<{ matched: number }>(
    tx.db,
    sql`with listed as (
          insert into ${bulkItems} (action_id, message_id, version) select ${id}::uuid, id, version from ${source} returning 1
        ) select count(*)::int as matched from listed`,
  );
  return counted?.matched ?? 0;
}

async function store(
  ctx: Context,
  input: BulkInput,
  row: Pick<BulkActionRow, "id" | "state" | "matched" | "skippedBy">,
): Promise<BulkActionView> {
  const order = ctx.vault.seal<BulkOrder>({ ...input, actor: ctx.actor });
  const whole = { ...row, createdAt: ctx.clock.now(), action: input.action, order, done: 0, turn: 0 };
  await ctx.db.insert(bulkActions).values(whole);
  return present(ctx, whole);
}

/** Orders an action on what a preview counted, or else on everything that matches now. A dry run is that preview. */
export async function startBulkAction(ctx: Context, input: BulkInput): Promise<BulkActionView> {
  checkChoices(ctx, input);
  const id = newId(ctx.clock.now());
  if (input.dryRun) {
    const { rows, skippedBy } = await preview(ctx, input);
    const selection = await saveSelection(ctx, "messages", rows);
    return store(ctx, { ...input, selection }, { id, state: "done", matched: rows.length, skippedBy });
  }

  return transact(ctx, async (tx) => {
    const matched = await listItems(tx, id, input);
    const { action, note, filter, provider, stream, acceptDuplicateRisk } = input;
    const detail = { matched, filter: Object.keys(filter), provider, stream, acceptDuplicateRisk };
    await apply(tx, { audit: [{ action: `bulk.${action}`, subjectId: id, note, detail }] });
    return store(tx, input, { id, state: matched > 0 ? "running" : "done", matched, skippedBy: {} });
  });
}

/** Stops an action between two batches. What it has done stays done. */
export function cancelBulkAction(ctx: Context, id: string): Promise<BulkActionView> {
  return transact(ctx, async (tx) => {
    const [row] = isId(id) ? await tx.db.select().from(bulkActions).where(eq(bulkActions.id, id)).for("update") : [];
    if (!row) throw noSuch("bulk action");
    const before = present(tx, row);
    if (before.cancelled) return before;
    if (before.state === "done")
      throw new Problem("wrong_state", "The action has finished, so there is nothing to stop.");
    const left = before.matched - before.done - before.skipped;
    const stopped = { state: "done", skippedBy: { ...row.skippedBy, cancelled: left } } as const;
    await tx.db.delete(bulkItems).where(eq(bulkItems.actionId, id));
    await tx.db.update(bulkActions).set(stopped).where(eq(bulkActions.id, id));
    await apply(tx, { audit: [{ action: "bulk.cancel", subjectId: id, detail: { done: row.done, left } }] });
    return present(tx, { ...row, ...stopped });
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
    .where(ne(bulkActions.state, "done"))
    .orderBy(desc(bulkActions.id));
  return rows.map((row) => present(ctx, row));
}
