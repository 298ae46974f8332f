import { closest, distance } from "fastest-levenshtein";

const MOST_LISTED = 20;

const folded = (name: string): string =>
  name
    .slice(0, 100)
    .toLowerCase()
    .replace(/[\s_-]/g, "");
const letters = (name: string): string => [...name].sort().join("");

/** A slip of a letter in three, swapped letters, or a name that stops early or goes on. */
function isSlip(written: string, option: string): boolean {
  const [shorter = "", longer = ""] = [written, option].sort((a, b) => a.length - b.length);
  if (shorter.length >= 4 && longer.startsWith(shorter)) return true;
  const edits = distance(written, option);
  return edits <= Math.min(3, Math.floor(longer.length / 3)) || (edits <= 2 && letters(written) === letters(option));
}

/** The option that was probably meant, if any is near what was written. */
export function nearest(written: string, options: readonly string[]): string | undefined {
  const near = options.filter((option) => isSlip(folded(written), folded(option)));
  return near.length > 0 ? closest(written.slice(0, 100), near) : undefined;
}

/** The end of an error message: the option that was probably meant, or else the ones that there are. */
export function didYouMean(written: string, options: readonly string[]): string {
  const meant = nearest(written, options);
  if (meant) return `Did you mean "${meant}"?`;
  const more = options.length > MOST_LISTED ? ` and ${options.length - MOST_LISTED} more` : "";
  return options.length === 0 ? "" : `There are: ${options.slice(0, MOST_LISTED).join(", ")}${more}.`;
}
