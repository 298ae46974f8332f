const LONGEST_WORD = 40;

/** A cell without its case, spaces and punctuation, so that `Opted-Out` and `opted_out` are one word. */
export const wordOf = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}@]/gu, "");

/** Finds the key of a cell in a table that gives each key's words, with commas between them. */
export function lookUp<Key extends string>(table: Record<Key, string>): (text: string) => Key | undefined {
  const keys = new Map<string, Key>();
  for (const key in table) for (const word of table[key].split(",")) keys.set(wordOf(word), key);
  return (text) => (text === "" || text.length > LONGEST_WORD ? undefined : keys.get(wordOf(text)));
}
