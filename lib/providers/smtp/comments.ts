/** A quoted string or an escaped character, in which a bracket is text, or else one character. */
const PIECE = /"(?:[^"\\]|\\.)*"|\\.|./gs;

/** A field without its comments (RFC 5322), which may stand anywhere and may nest. */
export function withoutComments(value: string): string {
  let [text, depth] = ["", 0];
  for (const [piece] of value.matchAll(PIECE)) {
    if (piece === "(") depth++;
    else if (piece === ")" && depth > 0) depth--;
    else if (depth === 0) text += piece;
  }
  return text.trim();
}
