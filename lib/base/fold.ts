/** An id as people retype it: `#ORD-1042`, `ord 1042` and `Ord‑1042` are one. */
export const foldId = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}\p{Pd}#]+/gu, "");
