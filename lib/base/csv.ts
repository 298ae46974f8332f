import { stringify } from "csv-stringify/sync";

// A spreadsheet runs a cell that starts with one of these signs. Apostrophes before the sign count too, or an address
// that really starts with '= would lose its apostrophe on the way back in.
const FORMULA = /^'*[=+\-@\t\r]/;

const guardCell = (text: string): string => (FORMULA.test(text) ? `'${text}` : text);

export const unguardCell = (text: string): string =>
  text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;

export type Cell = string | number | null | undefined;

/** Rows that a spreadsheet shows and never runs, also where it parts cells at a semicolon or a tab. */
export const csvLines = (rows: readonly (readonly Cell[])[]): string =>
  stringify(
    rows.map((row) => row.map((cell) => guardCell(String(cell ?? "")))),
    { quoted_match: /[;\t\r]/ },
  );
