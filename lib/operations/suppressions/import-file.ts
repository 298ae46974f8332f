import type { z } from "zod";
import { Problem } from "@/lib/base/errors";
import { textInput } from "@/lib/base/parse";
import { redact, storableText } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { suppressionReason } from "@/lib/ledger/suppressions/suppression-view";
import { streamFault } from "./add";
import { streamInput } from "./filter";
import { type ImportResult, importChoices, importList, type ReadLine, stopIfGone } from "./import";
import { ListDigest } from "./list-digest";
import { type ListFile, openList } from "./read-list";
import { problem } from "./read-reason";
import { readRow } from "./read-row";

/** How many of the words that were not understood a refusal names. */
const MOST_WORDS = 10;

const column = textInput(200).trim().min(1).optional();

export const importQuery = importChoices.extend({
  reason: suppressionReason
    .optional()
    .describe("For rows that give none, which are otherwise `manual`, and for rows whose word is not understood."),
  stream: streamInput.optional().describe("For rows that give none. Without it they cover every stream."),
  addressColumn: column.describe("A header's name, or a number from 1."),
  reasonColumn: column.describe("Likewise. `0` reads no reason from the file."),
  name: textInput(300).optional().describe("The file's name, for the list of imports."),
});
type Query = z.output<typeof importQuery>;

async function* linesOf(ctx: Context, file: ListFile, defaults: Query): AsyncGenerator<ReadLine[]> {
  for await (const rows of file.rows()) {
    yield rows.map(({ line, row }) => {
      const entry = "skip" in row ? row : readRow(row, defaults);
      const fault = "skip" in entry ? null : streamFault(ctx, entry.stream);
      return { line, entry: fault ? problem(fault) : entry };
    });
  }
}

/** Takes each word with the line where it first stands. */
function unknownReasons(words: ReadonlyMap<string, number>): Problem {
  const named = [...words].slice(0, MOST_WORDS).map(([word, line]) => `"${word}" (line ${line})`);
  const more = words.size > MOST_WORDS ? " and more" : "";
  return new Problem(
    "unknown_reasons",
    `The file gives reasons that are not understood: ${named.join(", ")}${more}. Nothing was imported. Choose what they mean as reason, or take those rows out.`,
    { field: "reason" },
  );
}

/** Reads the file to its end before anything is written, so that one which breaks off or is unclear imports nothing. */
async function survey(
  ctx: Context,
  file: ListFile,
  query: Query,
  signal?: AbortSignal,
): Promise<{ digest: string; totalRows: number }> {
  const addresses = new ListDigest();
  const unknown = new Map<string, number>();
  let totalRows = 0;
  for await (const lines of linesOf(ctx, file, query)) {
    stopIfGone(signal);
    for (const { line, entry } of lines) {
      if (!("skip" in entry && entry.skip === "title")) totalRows++;
      if ("skip" in entry) continue;
      addresses.add(entry.address.folded);
      if (!entry.unknownWord || query.reason || unknown.size > MOST_WORDS) continue;
      const word = storableText(redact(entry.unknownWord.slice(0, 1000)), 60);
      if (!unknown.has(word)) unknown.set(word, line);
    }
  }
  if (unknown.size > 0) throw unknownReasons(unknown);
  return { digest: ctx.vault.hash("content", addresses.digest()), totalRows };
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
    ...(await survey(ctx, file, query, signal)),
    lines: linesOf(ctx, file, query),
  } as const;
  const result = await importList(ctx, list, { ...query, signal });
  return { ...result, columns: file.columns, availableColumns: file.availableColumns };
}
