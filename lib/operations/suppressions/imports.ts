import { and, desc, eq, lt } from "drizzle-orm";
import { z } from "zod";
import { type ImportRow, suppressionImports, suppressions } from "@/db/schema/suppressions";
import { iso, MINUTE } from "@/lib/base/clock";
import { isId } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { type Page, type pageQuery, toPage } from "@/lib/ledger/page";
import { type BulkLiftView, bulkLift, type liftChoices } from "./bulk-lift";
import { matching, STATES } from "./filter";

/** An import that has stored nothing for this long has lost its process. */
const SILENCE_MS = 2 * MINUTE;

export const importRecordView = z
  .object({
    id: z.uuid(),
    source: z.enum(suppressionImports.source.enumValues),
    name: z.string().nullable().describe("The file's name, or the provider's."),
    reference: z.string().nullable().describe("As its request gave it."),
    actorName: z.string(),
    state: z
      .enum(suppressionImports.state.enumValues)
      .describe("`stopped` broke off. What it had added stays. `undone` has left nothing."),
    totalRows: z.int().nullable().describe("Null for a provider's list."),
    readRows: z.int(),
    added: z.int(),
    causesAdded: z.int(),
    skipped: z.int(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "SuppressionImport" });
export type ImportRecord = z.output<typeof importRecordView>;

function present({ clock }: Context, { digest, progressedAt, ...row }: ImportRow): ImportRecord {
  const state = row.state === "running" && clock.now() > progressedAt + SILENCE_MS ? "stopped" : row.state;
  return { ...row, state, readRows: row.added + row.skipped, createdAt: iso(row.createdAt) };
}

export async function listImports(
  ctx: Context,
  { limit, cursor }: z.output<typeof pageQuery>,
): Promise<Page<ImportRecord>> {
  const rows = await ctx.db
    .select()
    .from(suppressionImports)
    .where(cursor ? lt(suppressionImports.id, cursor) : undefined)
    .orderBy(desc(suppressionImports.id))
    .limit(limit + 1);
  return toPage(
    rows.map((row) => present(ctx, row)),
    limit,
  );
}

/** Takes back the causes that one import added, and changes no provider's list. One that is still running stops first. */
export async function undoImport(
  ctx: Context,
  id: string,
  choices: z.output<typeof liftChoices>,
): Promise<BulkLiftView> {
  const isIt = eq(suppressionImports.id, id);
  if (!isId(id) || (await ctx.db.$count(suppressionImports, isIt)) === 0) throw noSuch("import");
  const order = { ...choices, filter: { importId: id } };
  if (choices.dryRun) return bulkLift(ctx, order);

  return transact(ctx, async (tx) => {
    // This waits for the batch being stored, and the next one finds that it must not be.
    await tx.db
      .update(suppressionImports)
      .set({ state: "stopped" })
      .where(and(isIt, eq(suppressionImports.state, "running")));
    await apply(tx, { audit: [{ action: "suppression.undo_import", subjectId: id, note: choices.note }] });
    const lifted = await bulkLift(tx, order);
    const left = await tx.db.$count(suppressions, and(STATES.standing, matching(tx, order.filter)));
    if (left === 0) await tx.db.update(suppressionImports).set({ state: "undone" }).where(isIt);
    return lifted;
  });
}
