import type { Readable } from "node:stream";
import { DEFAULT_BODY_LIMIT, MEGABYTE } from "@/app/api/_http/body";
import { Problem } from "@/lib/base/errors";

export const MOST_BYTES = DEFAULT_BODY_LIMIT;
const LARGE_BYTES = 256 * 1024;
const LARGE_AT_ONCE = 8;

/** Reads mail into memory. Large mail takes turns, so that many at once cannot fill it, and small mail passes. */
export class Receiver {
  #free = LARGE_AT_ONCE;
  readonly #waiting: (() => void)[] = [];

  async #takeTurn(): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  #endTurn(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }

  /** The turn lasts until `use` is done with the bytes. */
  async receive<T>(stream: Readable, use: (raw: Buffer) => Promise<T>): Promise<T> {
    const chunks: Buffer[] = [];
    let size = 0;
    let hasTurn = false;
    try {
      // SMTP allows no reply before the final dot, so what is past the limit is read and thrown away.
      for await (const chunk of stream) {
        size += chunk.length;
        if (size <= MOST_BYTES) chunks.push(chunk);
        if (size <= LARGE_BYTES || hasTurn) continue;
        await this.#takeTurn();
        hasTurn = true;
      }
      if (size > MOST_BYTES)
        throw new Problem("too_large", `A mail may be ${MOST_BYTES / MEGABYTE} MB, as it is sent.`);
      return await use(Buffer.concat(chunks.splice(0)));
    } finally {
      if (hasTurn) this.#endTurn();
    }
  }
}
