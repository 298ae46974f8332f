import { closest } from "fastest-levenshtein";

/** The end of an error message: the option closest to what was written. */
export function didYouMean(written: string, options: readonly string[]): string {
  return options.length === 0 ? "" : `Did you mean "${closest(written.slice(0, 100), [...options])}"?`;
}
