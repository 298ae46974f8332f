// A spreadsheet runs a cell that starts with one of these signs. Apostrophes before the sign count too, or an address
// that really starts with '= would lose its apostrophe on the way back in.
const FORMULA = /^'*[=+\-@\t\r]/;

export const guardCell = (text: string): string => (FORMULA.test(text) ? `'${text}` : text);

export const unguardCell = (text: string): string =>
  text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;
