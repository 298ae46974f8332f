import { setImmediate as breathe } from "node:timers/promises";
import { parse } from "csv-parse";
import { parse as parseStrictly } from "csv-parse/sync";
import { Problem } from "@/lib/base/errors";
import { unguardCell } from "./cells";
import type { Cells, Table } from "./read-layout";
import { addressIn, columnNamed, reasonNamed } from "./read-row";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header, or the first address, is looked for. */
export const OPENING_ROWS = 50;
const OPENING_BYTES = 256 * 1024;
const LINE_BREAK = /\r\n|\r|\n/;
const SLICE_BYTES = 16 * 1024;

const unclosedQuote = (line: number): Problem =>
  new Problem("invalid_field", `The row at line ${line} opens a quote and does not close it. Nothing was imported.`);

function isWellQuoted(raw: string, delimiter: string): boolean {
  try {
    return parseStrictly(raw, { delimiter, bom: true, trim: true }).length > 0;
  } catch {
    return false;
  }
}

/** After an unclosed quote, the parser takes the next quote in the file for its end, and the rows between for one cell. */
function hasSwallowedRows(cell: string, delimiter: string): boolean {
  const laterLines = cell.startsWith('"') ? cell.split(LINE_BREAK).slice(1) : [];
  return laterLines.some((line) => line.split(delimiter).some((piece) => addressIn(piece.replaceAll('"', ""))));
}

/** The rows that hold anything, a slice of the file at a time. The engine shares this event loop, and gets turns between. */
async function* records(bytes: Buffer, delimiter: string, skipBroken = false): AsyncGenerator<Cells[]> {
  const parser = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    bom: true,
    ltrim: true,
    raw: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: skipBroken,
  });
  const parsed: { record: string[]; raw: string }[] = [];
  parser.on("data", (one) => parsed.push(one));
  // Its own message may quote an address, so a failure is told from `errored`.
  parser.on("error", () => undefined);
  const closed = new Promise((resolve) => parser.on("close", resolve));
  // Counted here, because the parser gives the line where a record ends and a quoted cell may span several.
  let nextLine = 1;
  for (let start = 0; !parser.closed; start += SLICE_BYTES) {
    if (start < bytes.length) parser.write(bytes.subarray(start, start + SLICE_BYTES));
    else parser.end();
    await (start < bytes.length ? breathe() : closed);
    yield parsed.splice(0).flatMap(({ record, raw }) => {
      const [line, cells] = [nextLine, record.map((cell) => unguardCell(cell.trim()))];
      const breaks = record.join().split(LINE_BREAK).length - 1;
      nextLine += breaks + 1;
      const suspect = breaks > 0 && !skipBroken && cells.some((cell) => hasSwallowedRows(cell, delimiter));
      if (suspect && !isWellQuoted(raw, delimiter)) throw unclosedQuote(line);
      return cells.some(Boolean) ? { line, cells } : [];
    });
    if (parser.errored) throw unclosedQuote(nextLine);
  }
}

async function openingRows(bytes: Buffer, delimiter: string): Promise<Cells[]> {
  const rows: Cells[] = [];
  for await (const some of records(bytes.subarray(0, OPENING_BYTES), delimiter, true))
    if (rows.push(...some) >= OPENING_ROWS) break;
  return rows.slice(0, OPENING_ROWS);
}

/** The right delimiter is the one that leaves the most cells which mean something by themselves. */
export async function readCsv(bytes: Buffer): Promise<Table> {
  let best = { delimiter: ",", opening: [] as Cells[], score: -1 };
  for (const delimiter of DELIMITERS) {
    const opening = await openingRows(bytes, delimiter);
    const score = opening
      .flatMap(({ cells }) => cells)
      .filter((cell) => addressIn(cell) ?? columnNamed(cell) ?? reasonNamed(cell)).length;
    if (score > best.score) best = { delimiter, opening, score };
  }
  return { opening: best.opening, rows: () => records(bytes, best.delimiter) };
}
