import { createHash } from "node:crypto";
import { z } from "zod";
import { Problem } from "@/lib/base/errors";
import { flagInput, textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { suppressionReason } from "@/lib/ledger/suppression-view";
import { streamFault } from "./add";
import { type ImportResult, importList, type ReadLine, stopIfGone } from "./import";
import { type ListFile, openList } from "./read-list";
import { readRow } from "./read-row";

const column = textInput(200).trim().min(1).optional();

export const importQuery = z.strictObject({
  dryRun: flagInput,
  reason: suppressionReason.default("manual").describe("For rows that give none."),
  stream: textInput(64).min(1).optional().describe("For rows that give none. Without it they cover every stream."),
  addressColumn: column.describe("A header's name, or a number from 1."),
  reasonColumn: column.describe("Likewise. `0` reads no reason from the file."),
  name: textInput(300).optional().describe("The file's name, for the list of imports."),
});
type Query = z.output<typeof importQuery>;

async function* linesOf(ctx: Context, file: ListFile, defaults: Query): AsyncGenerator<ReadLine[]> {
  for await (const rows of file.rows()) {
    yield rows.map(({ line, row }) => {
      const entry = typeof row === "string" ? row : readRow(row, defaults);
      return { line, entry: (typeof entry !== "string" && streamFault(ctx, entry.stream)) || entry };
    });
  }
}

/** Reads the file to its end before anything is written, so that one which breaks off imports nothing. */
async function survey(
  ctx: Context,
  file: ListFile,
  signal?: AbortSignal,
): Promise<{ digest: string; totalRows: number }> {
  const addresses = createHash("sha256");
  let totalRows = 0;
  for await (const rows of file.rows()) {
    stopIfGone(signal);
    totalRows += rows.length;
    addresses.update(
      rows.map(({ row }) => (typeof row === "string" ? "" : `${row.address?.toLowerCase()}\n`)).join(""),
    );
  }
  return { digest: ctx.vault.hash("content", addresses.digest("base64")), totalRows };
}

export async function importFile(
  ctx: Context,
  bytes: Buffer,
  query: Query,
  signal?: AbortSignal,
): Promise<ImportResult> {
  const fault = streamFault(ctx, query.stream ?? null);
  if (fault) throw new Problem("invalid_field", fault, { field: "stream" });
  const file = await openList(bytes, query);
  const name = query.name ? redact(query.name) : null;
  const list = {
    source: "import",
    name,
    ...(await survey(ctx, file, signal)),
    lines: linesOf(ctx, file, query),
  } as const;
  const result = await importList(ctx, list, { dryRun: query.dryRun, signal });
  return { ...result, columns: file.columns, availableColumns: file.availableColumns };
}
