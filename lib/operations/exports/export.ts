import { iso } from "@/lib/base/clock";
import { type Cell, csvLines } from "@/lib/base/csv";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";

/** Rows are read this many at a time, each time in a transaction of their own. Other requests wait while one page is written. */
export const PAGE = 200;

async function* linesOf<Name extends string>(
  names: readonly Name[],
  pages: AsyncIterable<Record<Name, Cell>[]>,
): AsyncGenerator<string> {
  yield csvLines([names]);
  for await (const rows of pages)
    if (rows.length > 0) yield csvLines(rows.map((row) => names.map((name) => row[name])));
}

/** The lines of a CSV file. The audit row is committed before the first of them, and names a filter without its value, which may be an address. */
export async function startExport<Name extends string>(
  ctx: Context,
  action: `${string}.export`,
  { since, until, ...others }: { since?: number; until?: number },
  names: readonly Name[],
  pages: AsyncIterable<Record<Name, Cell>[]>,
): Promise<AsyncGenerator<string>> {
  const detail = { since: iso(since ?? null), until: iso(until ?? null), filter: Object.keys(others).join(", ") };
  await transact(ctx, (tx) => apply(tx, { audit: [{ action, detail }] }));
  return linesOf(names, pages);
}
