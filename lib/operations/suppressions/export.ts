import { and, gt, isNotNull, type SQL } from "drizzle-orm";
import type { z } from "zod";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { csvLines } from "@/lib/base/csv";
import { firstIdAt } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { causesOf } from "@/lib/policy/suppression";
import { type listFilter, matching, STATES } from "./filter";

const PAGE = 2000;

/** A row for each of an entry's reasons, since a weaker one can block more: a manual block stops a sign-up too. */
function rowsOf({ vault }: Context, entry: SuppressionRow): string[][] {
  if (!entry.address) return [];
  const address = vault.open(entry.address);
  return causesOf(entry)
    .filter((cause, place, causes) => causes.findIndex(({ reason }) => reason === cause.reason) === place)
    .map(({ reason, diagnostic }) => [address, reason, entry.stream ?? "", diagnostic ?? ""]);
}

async function* lines(ctx: Context, exportable: SQL | undefined): AsyncGenerator<string> {
  yield csvLines([["address", "reason", "stream", "diagnostic"]]);
  let after: string | undefined = firstIdAt(0);
  while (after) {
    const where = and(exportable, gt(suppressions.id, after));
    const rows: SuppressionRow[] = await report(ctx, ({ db }) =>
      db.select().from(suppressions).where(where).orderBy(suppressions.id).limit(PAGE),
    );
    yield csvLines(rows.flatMap((row) => rowsOf(ctx, row)));
    after = rows[PAGE - 1]?.id;
  }
}

/** The entries that match as CSV, a page at a time. The audit row is committed before the first address leaves. */
export async function exportSuppressions(
  ctx: Context,
  { state, ...filter }: z.output<typeof listFilter>,
): Promise<AsyncGenerator<string>> {
  const exportable = and(STATES[state], matching(ctx, filter), isNotNull(suppressions.address));
  const entries = await report(ctx, async ({ db }) => db.$count(suppressions, exportable));
  await transact(ctx, (tx) =>
    apply(tx, { audit: [{ action: "suppression.export", detail: { entries, state, filter: Object.keys(filter) } }] }),
  );
  return lines(ctx, exportable);
}
