import { type HeaderLine, type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import { Problem, rootCause } from "@/lib/base/errors";
import { cannotKeep } from "./text";

const MOST_PARTS = 200;
const MOST_HEADER_KB = 256;
const MOST_HEADER_LINES = 10_000;
export const UNKNOWN_TYPE = "application/octet-stream";
const KNOWN_ENCODING = /^(([78]-?bits?|binary);?|base64|quoted-printable)?$/;

export interface Part {
  node: InstanceType<typeof MimeNode>;
  type: string;
  /** Raw, with each byte as one character. */
  headers: HeaderLine[];
  children: Part[];
  chunks: Buffer[];
}

const tooManyHeaders = (): Problem =>
  new Problem(
    "too_large",
    `A mail, and each of its parts, may have ${MOST_HEADER_KB} KB of headers in ${MOST_HEADER_LINES} lines.`,
  );

/** The splitter reads CRLF and LF. */
function withUsualLineEnds(raw: Buffer): Buffer {
  const endsInReturns = raw.indexOf("\n") === raw.length - 1;
  // PHP's `mail()` writes CRLF to a sendmail that puts its own CR before each LF.
  if (!endsInReturns && !raw.includes("\r\r\n")) return raw;
  const text = raw.toString("latin1");
  if (/^content-transfer-encoding: *binary/im.test(text)) return raw;
  return Buffer.from(text.replace(endsInReturns ? /\r\n?/g : /\r\r\n/g, "\r\n"), "latin1");
}

async function split(raw: Buffer): Promise<SplitterChunk[]> {
  const splitter = new Splitter({
    // An attached mail stays one part, with its own bytes and any signature.
    ignoreEmbedded: true,
    maxChildNodes: MOST_PARTS,
    // The library counts a short line as 64 bytes, so this only stops it early. The real size is checked below.
    maxHeadSize: MOST_HEADER_KB * 1024 + MOST_HEADER_LINES * 64,
  });
  try {
    return await splitter.end(raw).toArray();
  } catch (error) {
    const { code, message } = rootCause(error);
    if (code !== "EMAXLEN") throw error;
    throw /header/i.test(message) ? tooManyHeaders() : new Problem("too_large", `A mail may have ${MOST_PARTS} parts.`);
  }
}

/** Scripts leave out the semicolon after a type, or write something that is none. */
function typeOf({ contentType, filename, root }: Part["node"]): string {
  if (!contentType) return filename ? UNKNOWN_TYPE : "text/plain";
  return /^[\w.+-]+\/[\w.+-]+/.exec(contentType)?.[0] ?? (root ? "text/plain" : UNKNOWN_TYPE);
}

/** The mail as a tree of parts, none yet decoded. */
export async function readParts(raw: Buffer): Promise<Part> {
  const chunks = await split(withUsualLineEnds(raw));
  const parts = new Map<unknown, Part>();
  for (const chunk of chunks) {
    if (chunk.type === "body") parts.get(chunk.node)?.chunks.push(chunk.value);
    if (chunk.type !== "node") continue;
    const headers = chunk.headers ? chunk.headers.getList().filter(({ line }) => line !== "") : [];
    const size = headers.reduce((sum, { line }) => sum + line.length, 0);
    if (size > MOST_HEADER_KB * 1024 || headers.length > MOST_HEADER_LINES) throw tooManyHeaders();
    const part = { node: chunk, type: typeOf(chunk), headers, children: [], chunks: [] };
    parts.get(chunk.parentNode)?.children.push(part);
    parts.set(chunk, part);
  }
  const [root] = parts.values();
  if (!root) throw cannotKeep("The mail is empty.");
  return root;
}

/** A part's content, with its transfer encoding undone. */
export async function bytesOf({ node, type, chunks }: Part): Promise<Buffer> {
  const encoding = node.encoding || "";
  if (!KNOWN_ENCODING.test(encoding))
    throw cannotKeep(
      `A ${type} part has the transfer encoding "${encoding.slice(0, 40)}", which is not known. Use base64.`,
    );
  return Buffer.concat(await node.getDecoder().end(Buffer.concat(chunks)).toArray());
}
