import { Problem } from "@/lib/base/errors";
import { OPENING_ROWS, readCsv } from "./read-csv";
import {
  type Cells,
  type ColumnChoices,
  filled,
  findHeader,
  holdsAddress,
  isNamedHeader,
  type Layout,
  nameOf,
  readLayout,
  type Table,
} from "./read-layout";
import { addressesIn, type Column, type Row, reasonNamed } from "./read-row";

/** How ZIP (which .xlsx and .ods are), .xls and gzip files start. */
const PACKED_FORMATS = ["504b0304", "d0cf11e0", "1f8b"];
const MOST_JSON_FIELDS = 100;
const JSON_BATCH = 500;

type Name = string | number;

/** A suppression list, whichever provider or spreadsheet saved it. */
export interface ListFile {
  columns: { address: Name | null; reason: Name | null };
  availableColumns: Name[];
  /** One for each address, without blank rows, titles and headers. Many at a time, as a promise each costs more than a row. */
  rows(): AsyncGenerator<ListRow[]>;
}

/** Text in place of a row says why it is not read. */
interface ListRow {
  line: number;
  row: Row | string;
}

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

/** A provider's API answers with the list itself, or with an object that holds it. An entry's place is its "line". */
function readJson(bytes: Buffer): { table: Table; header: Cells } {
  const document = parseJson(bytes);
  const lists: unknown[][] = Array.isArray(document) ? [document] : Object.values(document ?? {}).filter(Array.isArray);
  if (lists.length === 0) throw new Problem("invalid_field", "The JSON holds no list of entries.");
  const items = lists.flat();
  const fieldsOf = (item: unknown): Record<string, unknown> =>
    typeof item === "string" ? { address: item } : Object(item);
  const names = new Set<string>();
  for (const item of items) for (const name in fieldsOf(item)) if (names.size < MOST_JSON_FIELDS) names.add(name);
  const slice = (start: number, size: number): Cells[] =>
    items.slice(start, start + size).map((item, index) => {
      const values = [...names].map((name) => fieldsOf(item)[name]);
      const cells = values.map((value) => (["string", "number"].includes(typeof value) ? String(value).trim() : ""));
      return { line: start + index + 1, cells };
    });
  function* rows(): Generator<Cells[]> {
    for (let start = 0; start < items.length; start += JSON_BATCH) yield slice(start, JSON_BATCH);
  }
  return { table: { opening: slice(0, OPENING_ROWS), rows }, header: { line: 0, cells: [...names] } };
}

const looksLikeAddress = (cell: string): boolean => /^\S*@\S*$/.test(cell) || holdsAddress(cell);

const addressesAmong = (cells: string[]): string[] =>
  cells.filter((cell) => cell.includes("@") && looksLikeAddress(cell));

function rowsIn({ header, places }: Layout, cells: string[]): Row[] {
  const row: Row = {};
  for (const column in places)
    for (const place of places[column as Column] ?? []) row[column as Column] ||= cells[place];
  // Under a header of one word, a line is still a run.
  const given = places.address && header?.length !== 1 ? [row.address ?? ""] : addressesAmong(cells);
  // In a run of addresses, the reason may stand anywhere.
  if (!places.address && places.reason && !reasonNamed(row.reason ?? "")) row.reason = cells.find(reasonNamed);
  if (given.length === 0) return [{ ...row, address: cells.find((cell) => cell && cell !== row.reason) }];
  const [only = ""] = given;
  // Nearly every row is this one, and a million of them may follow.
  if (given.length === 1 && only.indexOf("@") === only.lastIndexOf("@")) return [Object.assign(row, { address: only })];
  return given.flatMap((cell) => {
    const several = addressesIn(cell);
    return (several.length > 0 ? several : [cell]).map((address) => ({ ...row, address }));
  });
}

async function* rowsOf(
  table: Table,
  first: Layout,
  bodyLine: number,
  choices: ColumnChoices,
): AsyncGenerator<ListRow[]> {
  let layout = first;
  for await (const batch of table.rows()) {
    yield batch.flatMap(({ line, cells }, index): ListRow | ListRow[] => {
      if (line < bodyLine) {
        const mayBeMeant = first.header && filled(cells).every(holdsAddress);
        return mayBeMeant ? { line, row: "This row is above the header, so it was taken for a title." } : [];
      }
      if (cells.some((cell) => cell.includes("@")) || !isNamedHeader(cells))
        return rowsIn(layout, cells).map((row) => ({ line, row }));
      // Another export was pasted below the first.
      if (String(cells) !== String(layout.header)) layout = readLayout(cells, [batch[index + 1]?.cells ?? []], choices);
      return [];
    });
  }
}

export async function openList(bytes: Buffer, choices: ColumnChoices): Promise<ListFile> {
  if (PACKED_FORMATS.some((start) => bytes.toString("hex", 0, 4).startsWith(start))) {
    throw new Problem(
      "invalid_field",
      "The file is a workbook or an archive. Save or unpack it as CSV, and import that.",
    );
  }
  const isJson = /^\s*(\{\s*["}]|\[\s*["{\]])/.test(new TextDecoder().decode(bytes.subarray(0, 1024)));
  const json = isJson ? readJson(bytes) : undefined;
  const table = json?.table ?? (await readCsv(bytes));
  const header = json?.header ?? findHeader(table.opening);
  const bodyLine = header ? header.line + 1 : table.opening.find(({ cells }) => cells.some(looksLikeAddress))?.line;
  if (bodyLine === undefined) {
    throw new Problem(
      "invalid_field",
      "The file holds no addresses. Give CSV or JSON in UTF-8, with one address a row or a column named address or email.",
    );
  }

  const below = table.opening.filter(({ line }) => line >= bodyLine).map(({ cells }) => cells);
  const nextHeader = below.findIndex(isNamedHeader);
  const body = nextHeader > 0 ? below.slice(0, nextHeader) : below;
  const layout = readLayout(header?.cells ?? null, body, choices);
  const name = (place = -1): Name | null => (place < 0 ? null : nameOf(layout, place));
  const { address, reason, status } = layout.places;
  return {
    columns: {
      address: name(address?.[0] ?? body[0]?.findIndex(looksLikeAddress)),
      reason: name(reason?.[0] ?? status?.[0]),
    },
    availableColumns: Array.from({ length: layout.width }, (_, place) => nameOf(layout, place)),
    rows: () => rowsOf(table, layout, bodyLine, choices),
  };
}
