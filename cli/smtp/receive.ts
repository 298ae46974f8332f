import type { Readable } from "node:stream";
import { DEFAULT_BODY_LIMIT, MEGABYTE } from "@/app/api/_http/body";
import { SECOND } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";

export const MOST_BYTES = DEFAULT_BODY_LIMIT;
const LARGE_BYTES = 256 * 1024;
const ROOM_BYTES = 64 * MEGABYTE;
const LONGEST_STALL_MS = 10 * SECOND;

interface Arrival {
  /** Hangs up on its client. */
  onStall: () => void;
  /** What it has of the room. */
  held: number;
}

/**
 * Reads mail into memory. Large mail shares a room by the bytes that have come, so a slow client holds only what it has
 * sent. Once that is full, one mail at a time may go past it, or none could finish. Small mail passes.
 */
export class Receiver {
  #held = 0;
  #pastRoom: Arrival | undefined;
  readonly #waiting: (() => void)[] = [];
  #lastUse: Promise<unknown> = Promise.resolve();

  async #hold(arrival: Arrival, size: number): Promise<void> {
    this.#held += size - arrival.held;
    arrival.held = size;
    while (this.#held > ROOM_BYTES) {
      this.#pastRoom ??= arrival;
      if (this.#pastRoom === arrival) return;
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  #release(arrival: Arrival): void {
    if (arrival.held === 0) return;
    this.#held -= arrival.held;
    if (this.#pastRoom === arrival) this.#pastRoom = undefined;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async #read(stream: Readable, arrival: Arrival): Promise<Buffer[]> {
    const chunks: Buffer[] = [];
    let size = 0;
    let stall: NodeJS.Timeout | undefined;
    try {
      for await (const chunk of stream) {
        size += chunk.length;
        // SMTP allows no reply before the final dot, so what is past the limit is read and thrown away.
        if (size <= MOST_BYTES) chunks.push(chunk);
        if (size > LARGE_BYTES) await this.#hold(arrival, Math.min(size, MOST_BYTES));
        if (this.#pastRoom === arrival) stall = stall?.refresh() ?? setTimeout(arrival.onStall, LONGEST_STALL_MS);
      }
    } finally {
      clearTimeout(stall);
    }
    if (size > MOST_BYTES) throw new Problem("too_large", `A mail may be ${MOST_BYTES / MEGABYTE} MB, as it is sent.`);
    return chunks;
  }

  /** Large mail is used one at a time, since taking it apart and sealing it makes several copies. */
  async receive<T>(stream: Readable, onStall: () => void, use: (raw: Buffer) => Promise<T>): Promise<T> {
    const arrival = { onStall, held: 0 };
    try {
      const chunks = await this.#read(stream, arrival);
      const useWhole = (): Promise<T> => use(Buffer.concat(chunks.splice(0)));
      if (arrival.held === 0) return await useWhole();
      const used = this.#lastUse.then(useWhole);
      this.#lastUse = used.catch(() => undefined);
      return await used;
    } finally {
      this.#release(arrival);
    }
  }
}
