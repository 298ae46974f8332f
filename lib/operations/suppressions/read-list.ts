import { Problem } from "@/lib/base/errors";
import { readCsv } from "./read-csv";
import { readJson } from "./read-json";
import {
  type ColumnChoices,
  filled,
  findHeader,
  holdsAddress,
  isMistypedAddress,
  isNamedHeader,
  type Layout,
  nameOf,
  readLayout,
  type Table,
} from "./read-layout";
import { givesReason, problem, type Skip, wordOfFlags } from "./read-reason";
import { addressesIn, columnNamed, type Row } from "./read-row";

/** How ZIP (which .xlsx and .ods are), .xls and gzip files start. */
const PACKED_FORMATS = ["504b0304", "d0cf11e0", "1f8b"];

type Name = string | number;

/** A suppression list, whichever provider or spreadsheet saved it. */
export interface ListFile {
  columns: { address: Name | null; reason: Name | null };
  availableColumns: Name[];
  /** One for each address, and for each line that may be a row. Many at a time, as a promise each costs more than a row. */
  rows(): AsyncGenerator<ListRow[]>;
}

interface ListRow {
  line: number;
  row: Row | Skip;
}

const looksLikeAddress = (cell: string): boolean => /^\S*@\S*$/.test(cell) || holdsAddress(cell);

const addressesAmong = (cells: string[]): string[] =>
  cells.filter((cell) => cell.includes("@") && looksLikeAddress(cell));

function rowsIn({ header, places, flags }: Layout, cells: string[]): Row[] {
  const row: Row = {};
  for (const column in places)
    for (const place of places[column as keyof Row] ?? []) row[column as keyof Row] ||= cells[place];
  if (flags.length > 0)
    row.hint = wordOfFlags(flags.map((place) => ({ header: header?.[place] ?? "", cell: cells[place] ?? "" })));
  // Under a header of one word, a line is still a run.
  const given = places.address && header?.length !== 1 ? [row.address ?? ""] : addressesAmong(cells);
  // In a run of addresses, the reason may stand anywhere.
  if (!places.address && !givesReason(row.reason ?? ""))
    row.reason = cells.find(givesReason) ?? (holdsAddress(row.reason) ? undefined : row.reason);
  if (given.length === 0) return [{ ...row, address: cells.find((cell) => cell && cell !== row.reason) }];
  const [only = ""] = given;
  // Nearly every row is this one, and a million of them may follow.
  if (given.length === 1 && only.indexOf("@") === only.lastIndexOf("@")) return [Object.assign(row, { address: only })];
  return given.flatMap((cell) => {
    const several = addressesIn(cell);
    return (several.length > 0 ? several : [cell]).map((address) => ({ ...row, address }));
  });
}

/** What to say of a line above the list's first row. Under a header that we know, a title needs no word. */
function readPreamble({ header }: Layout, cells: string[], isHeader: boolean): Skip | undefined {
  const words = filled(cells);
  if (header && words.every(holdsAddress)) return problem("This row is above the header, so it was taken for a title.");
  if (header?.some(columnNamed)) return undefined;
  const isBadRow =
    words.some(isMistypedAddress) || (words.length > 1 ? words.some(givesReason) : /^[\w.+-]+$/.test(words.join()));
  if (!header && isBadRow) return problem("This is not one usable email address.");
  return {
    skip: "title",
    message: `This line holds no address, and was taken for ${isHeader ? "the header" : "a title"}.`,
  };
}

async function* rowsOf(
  table: Table,
  first: Layout,
  bodyLine: number,
  choices: ColumnChoices,
): AsyncGenerator<ListRow[]> {
  let layout = first;
  for await (const batch of table.rows()) {
    yield batch.flatMap(({ line, cells, fault }, index): ListRow | ListRow[] => {
      if (fault) return { line, row: problem(fault) };
      if (line < bodyLine) {
        const row = readPreamble(first, cells, first.header !== null && line === bodyLine - 1);
        return row ? { line, row } : [];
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
  const json = await readJson(bytes);
  const table = json?.table ?? (await readCsv(bytes));
  const header = json?.header ?? findHeader(table.opening);
  const bodyLine = header ? header.line + 1 : table.opening.find(({ cells }) => cells.some(looksLikeAddress))?.line;
  if (bodyLine === undefined) {
    throw new Problem(
      "invalid_field",
      "The file holds no addresses. Give CSV, JSON or JSON Lines in UTF-8, with one address a row or a column named address or email.",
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
      reason: choices.reasonColumn === "0" ? null : name(reason?.[0] ?? status?.[0] ?? layout.flags[0]),
    },
    availableColumns: Array.from({ length: layout.width }, (_, place) => nameOf(layout, place)),
    rows: () => rowsOf(table, layout, bodyLine, choices),
  };
}
