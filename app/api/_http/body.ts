import { Problem } from "@/lib/base/errors";

export const MEGABYTE = 1024 * 1024;
export const DEFAULT_BODY_LIMIT = 10 * MEGABYTE;
const DEEPEST_NESTING = 32;

/** The request's bytes as they arrive. It stops at the limit, so an oversized body is never held whole. */
export async function* bodyChunks(request: Request, limit: number): AsyncGenerator<Uint8Array> {
  const tooLarge = (): Problem =>
    new Problem("too_large", `The body is larger than this route's limit of ${limit / MEGABYTE} MB.`);
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge();
  let size = 0;
  // Cancelling would cut the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    yield chunk;
  }
}

export async function readBytes(
  request: Request,
  limit = DEFAULT_BODY_LIMIT,
  inspect?: (chunk: Uint8Array) => void,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of bodyChunks(request, limit)) {
    inspect?.(chunk);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Follows the depth of JSON chunk by chunk. Deep nesting would overflow the stack of whatever walks it later. */
export function watchDepth(): (chunk: Uint8Array) => void {
  let depth = 0;
  let inString = false;
  let escaped = false;
  return (chunk) => {
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++depth > DEEPEST_NESTING) {
        throw new Problem("unreadable_body", `The body is nested more than ${DEEPEST_NESTING} levels deep.`);
      }
    }
  };
}

/** An empty body is an empty object, so that a POST whose fields are all optional needs none. */
export function parseJson(bytes: Buffer): unknown {
  if (bytes.length === 0) return {};
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    // The parser's message quotes the body, so only the position is passed on.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new Problem("unreadable_body", `The body is not JSON in UTF-8${position ? ` (${position})` : ""}.`);
  }
}

export async function readJson(request: Request, limit = DEFAULT_BODY_LIMIT): Promise<unknown> {
  return parseJson(await readBytes(request, limit, watchDepth()));
}
