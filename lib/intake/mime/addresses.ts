import addressparser from "nodemailer/lib/addressparser";
import { oneLine, type Sender } from "@/lib/base/address";

const Q_WORD = /(=\?[^?\s]+\?q\?)([^?]*)(\?=)/gi;
const escaped = (sign: string): string => `=${sign.charCodeAt(0).toString(16)}`;

/**
 * Everyone whom a header names, with groups opened and names decoded. The address is as it was written, and empty for
 * a bare name.
 */
export function partiesIn(value: string, decode: (words: string) => string): Sender[] {
  // Many clients leave punctuation in an encoded word, where the parser would take it for syntax.
  const plain = value.replace(
    Q_WORD,
    (_, open: string, text: string, close: string) => open + text.replace(/[ "(),:;<>@[\\\]]/g, escaped) + close,
  );
  return addressparser(plain, { flatten: true }).flatMap(({ name: written, address = "" }): Sender[] => {
    const name = oneLine(decode(written));
    // Scripts encode a whole `Name <address>`.
    if (!address && name !== written && name.includes("@")) return partiesIn(name, (words) => words);
    return [{ name: name || null, address }];
  });
}
