import { setImmediate as breathe } from "node:timers/promises";
import { CsvError, parse } from "csv-parse";
import { parse as parseStrictly } from "csv-parse/sync";
import { unguardCell } from "@/lib/base/csv";
import { Problem } from "@/lib/base/errors";
import { type Cells, OPENING_BYTES, OPENING_ROWS, type Table } from "./read-layout";
import { meaningOf } from "./read-reason";
import { addressIn, columnNamed } from "./read-row";

const DELIMITERS = [",", ";", "\t", "|"];
const LINE_BREAK = /\r\n|\r|\n/;
const SLICE_BYTES = 16 * 1024;

/** After an unclosed quote, the rest of the file would be one row, held in memory several times over. */
const LONGEST_ROW_MB = 2;

const tooLong = (line: number): Problem =>
  new Problem(
    "invalid_field",
    `The row at line ${line} opens a quote and does not close it, or is longer than ${LONGEST_ROW_MB} MB. Nothing was imported.`,
  );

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
    max_record_size: LONGEST_ROW_MB * 1024 * 1024,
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
    if (parser.errored instanceof CsvError && parser.errored.code === "CSV_MAX_RECORD_SIZE") throw tooLong(nextLine);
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
      .filter((cell) => addressIn(cell) ?? columnNamed(cell) ?? meaningOf(cell)).length;
    if (score > best.score) best = { delimiter, opening, score };
  }
  return { opening: best.opening, rows: () => records(bytes, best.delimiter) };
}
