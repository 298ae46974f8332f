import { Problem } from "@/lib/base/errors";
import { type Line, readCsv } from "./read-csv";
import { columnNamed, type Row } from "./read-row";

/** How ZIP (which .xlsx and .ods are), .xls and gzip files start. */
const PACKED_FORMATS = ["504b0304", "d0cf11e0", "1f8b"];

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new Problem(
      "invalid_field",
      `The file starts like JSON but is not valid JSON${position ? ` (${position})` : ""}. Nothing was imported.`,
    );
  }
}

function rowOf(item: unknown): Row {
  if (typeof item === "string") return { address: item };
  const row: Row = {};
  for (const [name, value] of Object.entries(item ?? {})) {
    const column = columnNamed(name);
    if (column && (typeof value === "string" || typeof value === "number")) row[column] ||= String(value).trim();
  }
  return row;
}

/** A provider's API answers with the list itself, or with an object that holds it. An entry's place is its "line". */
function* readJson(bytes: Buffer): Generator<Line> {
  const document = parseJson(bytes);
  const lists: unknown[][] = Array.isArray(document) ? [document] : Object.values(document ?? {}).filter(Array.isArray);
  if (lists.length === 0) throw new Problem("invalid_field", "The JSON holds no list of entries.");
  for (const [index, item] of lists.flat().entries()) yield { line: index + 1, row: rowOf(item) };
}

/** The rows of a suppression list, whichever provider or spreadsheet saved it. */
export function readList(bytes: Buffer): AsyncIterable<Line> | Iterable<Line> {
  if (PACKED_FORMATS.some((start) => bytes.toString("hex", 0, 4).startsWith(start))) {
    throw new Problem(
      "invalid_field",
      "The file is a workbook or an archive. Save or unpack it as CSV, and import that.",
    );
  }
  const isJson = /^\s*(\{\s*["}]|\[\s*["{\]])/.test(new TextDecoder().decode(bytes.subarray(0, 1024)));
  return isJson ? readJson(bytes) : readCsv(bytes);
}
