import { type HeaderLine, type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import { Problem, rootCause } from "@/lib/base/errors";
import { cannotKeep } from "./text";

const MOST_PARTS = 200;
const MOST_HEADER_KB = 256;
const ENCODINGS = ["", "7bit", "8bit", "binary", "base64", "quoted-printable"];

export interface Part {
  node: InstanceType<typeof MimeNode>;
  type: string;
  /** Raw, with each byte as one character. */
  headers: HeaderLine[];
  children: Part[];
  chunks: Buffer[];
}

function split(raw: Buffer): Promise<SplitterChunk[]> {
  // An attached mail stays one part, with its own bytes and any signature.
  const splitter = new Splitter({
    ignoreEmbedded: true,
    maxChildNodes: MOST_PARTS,
    maxHeadSize: MOST_HEADER_KB * 1024,
  });
  return splitter.end(raw).toArray();
}

/** The mail as a tree of parts, none yet decoded. */
export async function readParts(raw: Buffer): Promise<Part> {
  const chunks = await split(raw).catch((error: unknown) => {
    if (rootCause(error).code !== "EMAXLEN") throw error;
    throw new Problem("too_large", `A mail may have ${MOST_PARTS} parts, each with ${MOST_HEADER_KB} KB of headers.`);
  });
  const parts = new Map<unknown, Part>();
  for (const chunk of chunks) {
    if (chunk.type === "body") parts.get(chunk.node)?.chunks.push(chunk.value);
    if (chunk.type !== "node") continue;
    const headers = chunk.headers ? chunk.headers.getList().filter(({ line }) => line !== "") : [];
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
