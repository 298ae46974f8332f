import { stringify } from "csv-stringify/sync";
import { and, gt, isNotNull } from "drizzle-orm";
import { suppressions } from "@/db/schema/suppressions";
import { firstIdAt } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { guardCell } from "./cells";
import { STATES } from "./filter";

const PAGE = 2000;
const exportable = and(STATES.standing, isNotNull(suppressions.address));

const csv = (rows: string[][]): string =>
  stringify(
    rows.map((row) => row.map(guardCell)),
    { quoted_match: /[;\t]/ },
  );

async function* lines(ctx: Context): AsyncGenerator<string> {
  yield csv([["address", "reason", "stream", "diagnostic"]]);
  let after: string | undefined = firstIdAt(0);
  while (after) {
    const where = and(exportable, gt(suppressions.id, after));
    const rows: (typeof suppressions.$inferSelect)[] = await report(ctx, ({ db }) =>
      db.select().from(suppressions).where(where).orderBy(suppressions.id).limit(PAGE),
    );
    yield csv(
      rows.flatMap(({ address, reason, stream, diagnostic }) =>
        address ? [[ctx.vault.open(address), reason, stream ?? "", diagnostic ?? ""]] : [],
      ),
    );
    after = rows[PAGE - 1]?.id;
  }
}

/** The standing entries as CSV, a page at a time. The audit row is committed before the first address leaves. */
export async function exportSuppressions(ctx: Context): Promise<AsyncGenerator<string>> {
  const entries = await report(ctx, async ({ db }) => db.$count(suppressions, exportable));
  await transact(ctx, (tx) => apply(tx, { audit: [{ action: "suppression.export", detail: { entries } }] }));
  return lines(ctx);
}
