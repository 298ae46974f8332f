import { Problem } from "@/lib/base/errors";
import { givesReason, isFlagColumn } from "./read-reason";
import { addressesIn, columnNamed, namesOtherParty, type Row } from "./read-row";

// Works out from a list's first rows which of them is the header, and what each column holds.

/** How far down the header, or the first address, is looked for. */
export const OPENING_ROWS = 50;
export const OPENING_BYTES = 256 * 1024;

export interface Cells {
  line: number;
  cells: string[];
  /** Why the line could not be split into cells. */
  fault?: string;
}

export interface Table {
  opening: Cells[];
  rows(): AsyncIterable<Cells[]>;
}

export interface ColumnChoices {
  addressColumn?: string;
  reasonColumn?: string;
}

export interface Layout {
  header: string[] | null;
  width: number;
  /** The places of each kind of column. Without any for `address`, a row is a run of addresses. */
  places: Partial<Record<keyof Row, number[]>>;
  /** The places of columns such as `Unsubscribed`, whose cells say yes or no. */
  flags: number[];
}

export const holdsAddress = (cell: string | undefined): boolean => addressesIn(cell ?? "").length > 0;
export const filled = (cells: readonly string[]): string[] => cells.filter(Boolean);
const placesWhere = (width: number, test: (place: number) => boolean): number[] =>
  [...Array(width).keys()].filter(test);

/** Such as `ann at example.com`, `ann @example.com` or `ann.example.com`. */
export const isMistypedAddress = (cell: string): boolean =>
  cell.length < 300 && /^\S+( ?@ ?| \S+@| ?[[(]at[\])] ?| at )\S+$|^\S+\.(com|org|net|[a-z]{2})$/i.test(cell);

export const isNamedHeader = (cells: string[]): boolean =>
  cells.some((cell) => columnNamed(cell) === "address") && !cells.some(holdsAddress);

/** How many cells a row has, and where its addresses are. A title differs from the rows below it. */
const shapeOf = ({ cells }: Cells): string => `${filled(cells).length} ${cells.findIndex(holdsAddress)}`;

/** In any language: words alone, over the first rows with addresses, and over each of their cells. */
function readsAsHeader(rows: readonly Cells[], index: number): boolean {
  const [row, next] = [rows[index], rows[index + 1]];
  if (!row || !next?.cells.some(holdsAddress) || filled(row.cells).length < 2) return false;
  const isData = (cell: string, place: number): boolean =>
    cell.includes("@") || (givesReason(cell) && !isFlagColumn(cell, [next.cells[place] ?? ""]));
  if (row.cells.some(isData)) return false;
  const titles = rows.slice(0, index).filter(({ cells }) => cells.some(holdsAddress));
  return (
    next.cells.every(
      (cell, place) => !holdsAddress(cell) || (row.cells[place] && !isMistypedAddress(row.cells[place])),
    ) &&
    titles.length <= 2 &&
    titles.every((title) => shapeOf(title) !== shapeOf(next))
  );
}

/** The most rows with an address that can be a title. Below more, a header starts a second list in the file. */
const MOST_TITLES = 3;

export function findHeader(rows: readonly Cells[]): Cells | undefined {
  const addressesAbove = (index: number): number =>
    rows.slice(0, index).filter(({ cells }) => cells.some(holdsAddress)).length;
  const first = rows.findIndex(({ cells }, index) => isNamedHeader(cells) || readsAsHeader(rows, index));
  if (first < 0 || addressesAbove(first) > MOST_TITLES) return undefined;
  // A title may itself be a word such as "Emails".
  return rows.findLast(
    ({ cells }, index) =>
      addressesAbove(index) === addressesAbove(first) && (isNamedHeader(cells) || readsAsHeader(rows, index)),
  );
}

export const nameOf = ({ header }: Pick<Layout, "header">, place: number): string | number =>
  header?.[place] || place + 1;

type Shape = Pick<Layout, "header" | "width">;

const namesOf = (shape: Shape, places: readonly number[]): string[] =>
  places.map((place) => String(nameOf(shape, place)));

function chosenPlace(shape: Shape, field: keyof ColumnChoices, choice: string): number {
  const named = shape.header?.findIndex((cell) => cell.toLowerCase() === choice.toLowerCase()) ?? -1;
  const place = named < 0 && /^\d+$/.test(choice) ? Number(choice) - 1 : named;
  if (place >= 0 && place < shape.width) return place;
  const candidates = namesOf(shape, [...Array(shape.width).keys()]);
  throw new Problem("invalid_field", `${field} must be one of the file's columns: ${candidates.join(", ")}.`, {
    field,
    candidates,
  });
}

function ambiguous(shape: Shape, places: readonly number[]): Problem {
  const candidates = namesOf(shape, places);
  return new Problem(
    "ambiguous_columns",
    `It is not clear which column holds the addresses to suppress: ${candidates.join(", ")}. Choose one as addressColumn.`,
    { field: "addressColumn", candidates },
  );
}

function addressPlacesUnder(header: string[], shape: Shape, body: readonly string[][]): number[] {
  const isNamed = (place: number): boolean => columnNamed(header[place] ?? "") === "address";
  const holding = placesWhere(shape.width, (place) => body.some((cells) => holdsAddress(cells[place])));
  const theirs = holding.filter((place) => !namesOtherParty(header[place] ?? ""));
  const named = theirs.filter(isNamed);
  const likeliest = named.length > 0 ? named : theirs;
  if (likeliest.length === 0) {
    const empty = placesWhere(shape.width, isNamed);
    if (empty.length > 0) return empty;
    throw ambiguous(shape, holding);
  }
  const clash = body.some((cells) => new Set(filled(likeliest.map((place) => cells[place] ?? ""))).size > 1);
  if (clash) throw ambiguous(shape, likeliest);
  return likeliest;
}

/** Several addresses on a line are all meant, unless they stand in columns: beside other cells, or one on every line. */
function checkRun(shape: Shape, body: readonly string[][]): void {
  const rows = body.filter((cells) => cells.some(holdsAddress));
  const always = placesWhere(shape.width, (place) => rows.every((cells) => holdsAddress(cells[place])));
  if (always.length < 2) return;
  const hasOthers = rows.every((cells) => filled(cells).some((cell) => !cell.includes("@")));
  const repeated = rows.length > 1 && always.some((place) => rows.every((cells) => cells[place] === rows[0]?.[place]));
  if (repeated || (hasOthers && rows.length > 1)) throw ambiguous(shape, always);
}

export function readLayout(header: string[] | null, body: readonly string[][], choices: ColumnChoices): Layout {
  const shape = { header, width: Math.max(header?.length ?? 0, ...body.map((cells) => cells.length)) };
  const places: Layout["places"] = {};
  for (const [place, cell] of (header ?? []).entries()) {
    const column = columnNamed(cell);
    if (column) places[column] = [...(places[column] ?? []), place];
  }

  const { addressColumn, reasonColumn } = choices;
  if (addressColumn) places.address = [chosenPlace(shape, "addressColumn", addressColumn)];
  else if (header?.length === 1) places.address = [0];
  else if (header) places.address = addressPlacesUnder(header, shape, body);
  else checkRun(shape, body);

  const cellsAt = (place: number): string[] => filled(body.map((row) => row[place] ?? ""));
  const unnamed = placesWhere(shape.width, (place) => !Object.values(places).flat().includes(place));
  const flags = unnamed.filter((place) => isFlagColumn(header?.[place] ?? "", cellsAt(place)));
  // A column with no known name gives reasons if a good part of its cells do. The rest are then words to ask about.
  const share = (place: number): number => cellsAt(place).filter(givesReason).length / cellsAt(place).length;
  const found = unnamed.filter((place) => share(place) >= 0.25).sort((a, b) => share(b) - share(a));
  if (reasonColumn && reasonColumn !== "0") places.reason = [chosenPlace(shape, "reasonColumn", reasonColumn)];
  places[places.reason || places.status ? "hint" : "reason"] = found;
  return { ...shape, places, flags };
}
