import { Problem } from "@/lib/base/errors";
import { addressesIn, type Column, columnNamed, namesOtherParty, reasonNamed } from "./read-row";

// Works out from a list's first rows which of them is the header, and what each column holds.

export interface Cells {
  line: number;
  cells: string[];
}

export interface Table {
  opening: Cells[];
  rows(): AsyncIterable<Cells[]> | Iterable<Cells[]>;
}

export interface ColumnChoices {
  addressColumn?: string;
  reasonColumn?: string;
}

export interface Layout {
  header: string[] | null;
  width: number;
  /** The places of each kind of column. Without any for `address`, a row is a run of addresses. */
  places: Partial<Record<Column, number[]>>;
}

export const holdsAddress = (cell: string | undefined): boolean => addressesIn(cell ?? "").length > 0;
export const filled = (cells: readonly string[]): string[] => cells.filter(Boolean);
const placesWhere = (width: number, test: (place: number) => boolean): number[] =>
  [...Array(width).keys()].filter(test);

export const isNamedHeader = (cells: string[]): boolean =>
  cells.some((cell) => columnNamed(cell) === "address") && !cells.some(holdsAddress);

/** How many cells a row has, and where its addresses are. A title differs from the rows below it. */
const shapeOf = ({ cells }: Cells): string => `${filled(cells).length} ${cells.findIndex(holdsAddress)}`;

/** In any language: words alone, over the first rows with addresses, and over each of their cells. */
function readsAsHeader(rows: readonly Cells[], index: number): boolean {
  const [row, next] = [rows[index], rows[index + 1]];
  if (!row || !next?.cells.some(holdsAddress) || filled(row.cells).length < 2) return false;
  if (row.cells.some((cell) => cell.includes("@") || reasonNamed(cell))) return false;
  const titles = rows.slice(0, index).filter(({ cells }) => cells.some(holdsAddress));
  return (
    next.cells.every((cell, place) => !holdsAddress(cell) || row.cells[place]) &&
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

  if (reasonColumn === "0") return { ...shape, places: { address: places.address, stream: places.stream } };
  if (reasonColumn)
    return { ...shape, places: { ...places, reason: [chosenPlace(shape, "reasonColumn", reasonColumn)] } };
  // A column with no known name gives the reason if that is what most of its cells are.
  places.reason ??= placesWhere(shape.width, (place) => {
    const cells = filled(body.map((row) => row[place] ?? ""));
    return cells.filter(reasonNamed).length * 2 > cells.length;
  });
  return { ...shape, places };
}
