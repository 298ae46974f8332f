import { Readable } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { Problem } from "@/lib/base/errors";
import { unguardCell } from "./cells";
import { addressIn, type Column, columnNamed, type Row, reasonNamed } from "./read-row";

export interface Line {
  line: number;
  row: Row;
}

interface Cells {
  line: number;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header, or the first address, is looked for. */
const OPENING_ROWS = 50;
const LINE_BREAK = /\r\n|\r|\n/;
const SLICE_BYTES = 64 * 1024;

function* slices(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) yield bytes.subarray(start, start + SLICE_BYTES);
}

const unclosedQuote = (line: number): Problem =>
  new Problem("invalid_field", `The row at line ${line} opens a quote and does not close it. Nothing was imported.`);

/** After an unclosed quote, the parser takes the next quote in the file for its end, and the rows between for one cell. */
function hasSwallowedRows(cell: string, delimiter: string): boolean {
  const laterLines = cell.startsWith('"') ? cell.split(LINE_BREAK).slice(1) : [];
  return laterLines.some((line) => line.split(delimiter).some((piece) => addressIn(piece.replaceAll('"', ""))));
}

async function* records(bytes: Buffer, delimiter: string, skipBroken = false): AsyncGenerator<Cells> {
  // Counted here, because the parser gives the line where a record ends and a quoted cell may span several.
  let nextLine = 1;
  const parser = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    bom: true,
    ltrim: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: skipBroken,
    on_record: (record: string[]) => {
      const line = nextLine;
      nextLine += record.join().split(LINE_BREAK).length;
      return [String(line), ...record];
    },
  });
  try {
    for await (const [start, ...record] of Readable.from(slices(bytes)).pipe(parser) as AsyncIterable<string[]>) {
      const [line, cells] = [Number(start), record.map((cell) => unguardCell(cell.trim()))];
      if (!skipBroken && cells.some((cell) => hasSwallowedRows(cell, delimiter))) throw unclosedQuote(line);
      if (cells.some(Boolean)) yield { line, cells };
    }
  } catch (error) {
    // The parser's own message may quote an address.
    throw error instanceof CsvError ? unclosedQuote(nextLine) : error;
  }
}

const isHeader = (cells: string[]): boolean =>
  cells.some((cell) => columnNamed(cell) === "address") && !cells.some(addressIn);

async function openingRows(bytes: Buffer, delimiter: string): Promise<Cells[]> {
  const rows: Cells[] = [];
  for await (const row of records(bytes.subarray(0, 4 * SLICE_BYTES), delimiter, true))
    if (rows.push(row) === OPENING_ROWS) break;
  return rows;
}

/** The right delimiter is the one that leaves the most cells which mean something by themselves. */
async function readOpening(bytes: Buffer): Promise<{ delimiter: string; rows: Cells[] }> {
  let best = { delimiter: ",", rows: [] as Cells[], score: -1 };
  for (const delimiter of DELIMITERS) {
    const rows = await openingRows(bytes, delimiter);
    const score = rows
      .flatMap(({ cells }) => cells)
      .filter((cell) => addressIn(cell) ?? columnNamed(cell) ?? reasonNamed(cell)).length;
    if (score > best.score) best = { delimiter, rows, score };
  }
  return best;
}

function underHeader(columns: (Column | undefined)[], cells: string[]): Row {
  const row: Row = {};
  for (const [index, column] of columns.entries()) if (column) row[column] ||= cells[index];
  return row;
}

/** With no header, a cell's content says what it is, and a row may be a run of addresses. */
function withoutHeader(cells: string[]): Row[] {
  const reason = cells.find(reasonNamed);
  const addresses = cells.filter((cell) => cell.includes("@") && (!/\s/.test(cell) || addressIn(cell)));
  return addresses.length > 0
    ? addresses.map((address) => ({ address, reason }))
    : [{ address: cells.find((cell) => cell && cell !== reason) }];
}

/** The rows of a list saved as CSV, without its blank rows, titles and headers. */
export async function* readCsv(bytes: Buffer): AsyncGenerator<Line> {
  const { delimiter, rows } = await readOpening(bytes);
  const header = rows.findLast(
    ({ cells }, index) =>
      isHeader(cells) && (index === 0 || !rows.slice(0, index).some((row) => row.cells.some(addressIn))),
  );
  const firstLine = (
    header ?? rows.find(({ cells }) => cells.some((cell) => /^\S*@\S*$/.test(cell) || addressIn(cell)))
  )?.line;
  if (firstLine === undefined) {
    throw new Problem(
      "invalid_field",
      "The file holds no addresses. Give CSV or JSON in UTF-8, with one address a row or a column named address or email.",
    );
  }
  let columns: (Column | undefined)[] | undefined;
  for await (const { line, cells } of records(bytes, delimiter)) {
    if (line < firstLine) continue;
    if (isHeader(cells)) columns = cells.map(columnNamed);
    else if (columns) yield { line, row: underHeader(columns, cells) };
    else for (const row of withoutHeader(cells)) yield { line, row };
  }
}
