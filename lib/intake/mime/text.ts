import { isUtf8 } from "node:buffer";
import libmime from "libmime";
import { oneLine } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";

/** Mail is taken apart here and put together again by a provider. What would not come through that is refused. */
export const cannotKeep = (why: string): Problem => new Problem("invalid_field", why);

const REPLACEMENT = "\uFFFD";
/** Scripts send UTF-8 under any of these, or under none. */
const READ_AS_UTF8 = /^(utf-?8|(us-?)?ascii|ansi_x3\.4-1968)?$/i;
const WORD_CHARSET = /=\?([^?*\s]+)(?:\*[\w-]+)?(?=\?[bq]\?[^?]*\?=)/gi;
const PARAMETER_CHARSET = /name\*(?:0\*)?\s*=\s*"?([^'\s";]{1,80})'/gi;

function decoderOf(charset: string, where: string): libmime.DecodeStream {
  const decoder = libmime.createDecodeStream(charset);
  if (decoder.supported) return decoder;
  throw cannotKeep(`${where} is in the charset "${charset.slice(0, 40)}", which is not known. Send it as UTF-8.`);
}

const notIn = (charset: string, where: string): Problem =>
  cannotKeep(`${where} has bytes that are not ${charset}. Name the charset that it is in, or send it as UTF-8.`);

export async function decodeText(bytes: Buffer, charset: string, where: string): Promise<string> {
  if (READ_AS_UTF8.test(charset)) {
    if (!isUtf8(bytes)) throw notIn("UTF-8", where);
    return bytes.toString();
  }
  const text = Buffer.concat(await decoderOf(charset, where).end(bytes).toArray()).toString();
  if (text.includes(REPLACEMENT)) throw notIn(charset, where);
  return text;
}

/** A header's value on one line, from its raw bytes. Encoded words stay as they are. */
export function unfold(line: string, where: string): string {
  const bytes = Buffer.from(line.slice(line.indexOf(":") + 1), "latin1");
  if (!isUtf8(bytes)) throw notIn("UTF-8", where);
  return bytes
    .toString()
    .replace(/\r?\n[ \t]/g, " ")
    .trim();
}

/** The library reads an unknown charset as UTF-8, and says nothing. */
export function checkCharsets(value: string, where: string): void {
  for (const [, charset = ""] of [...value.matchAll(WORD_CHARSET), ...value.matchAll(PARAMETER_CHARSET)]) {
    if (!READ_AS_UTF8.test(charset)) decoderOf(charset, where);
  }
}

/** Refuses text that gained a replacement character in decoding. One that the sender wrote is kept. */
export function checkDecoded(decoded: string, written: string, where: string): string {
  if (!decoded.includes(REPLACEMENT)) return decoded;
  const bytes = libmime.decodeWords(written.replace(WORD_CHARSET, "=?latin1"));
  if (/\uFFFD|\xEF\xBF\xBD|%EF%BF%BD/i.test(bytes)) return decoded;
  throw notIn("in its charset", where);
}

export function decodeWords(value: string, where: string): string {
  if (!value.includes("=?")) return value;
  checkCharsets(value, where);
  return checkDecoded(libmime.decodeWords(value), value, where);
}

/** Text that only looks encoded is encoded itself, or its reader would decode it once more. */
export const asLiteral = (text: string): string =>
  libmime.decodeWords(text) === text ? text : libmime.encodeWord(text, "B", 52);

/** As `decodeWords`, for a value that can also go on as it is: what cannot be read stays encoded. */
export function readWords(value: string): string {
  const decoded = value.includes("=?") ? libmime.decodeWords(value) : value;
  return decoded.includes(REPLACEMENT) ? value : oneLine(decoded);
}
