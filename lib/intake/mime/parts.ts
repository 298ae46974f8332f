import { type HeaderLine, type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import { Problem, rootCause } from "@/lib/base/errors";
import { cannotKeep } from "./text";

const MOST_PARTS = 200;
const MOST_HEADER_KB = 256;
const MOST_HEADER_LINES = 10_000;
const ENCODINGS = ["", "7bit", "8bit", "binary", "base64", "quoted-printable"];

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

/** PHP's `mail()` writes CRLF to a sendmail that puts its own CR before each LF. Only a binary part may mean it. */
function withSingleReturns(raw: Buffer): Buffer {
  if (!raw.includes("\r\r\n")) return raw;
  const text = raw.toString("latin1");
  return /^content-transfer-encoding: *binary/im.test(text)
    ? raw
    : Buffer.from(text.replaceAll("\r\r\n", "\r\n"), "latin1");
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

/** The mail as a tree of parts, none yet decoded. */
export async function readParts(raw: Buffer): Promise<Part> {
  const chunks = await split(withSingleReturns(raw));
  const parts = new Map<unknown, Part>();
  for (const chunk of chunks) {
    if (chunk.type === "body") parts.get(chunk.node)?.chunks.push(chunk.value);
    if (chunk.type !== "node") continue;
    const headers = chunk.headers ? chunk.headers.getList().filter(({ line }) => line !== "") : [];
    const size = headers.reduce((sum, { line }) => sum + line.length, 0);
    if (size > MOST_HEADER_KB * 1024 || headers.length > MOST_HEADER_LINES) throw tooManyHeaders();
    const part = { node: chunk, type: chunk.contentType || "text/plain", headers, children: [], chunks: [] };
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
  if (!ENCODINGS.includes(encoding))
    throw cannotKeep(
      `A ${type} part has the transfer encoding "${encoding.slice(0, 40)}", which is not known. Use base64.`,
    );
  return Buffer.concat(await node.getDecoder().end(Buffer.concat(chunks)).toArray());
}
