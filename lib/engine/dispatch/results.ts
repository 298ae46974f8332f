import { isDatabaseUnavailable } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import type { Finished } from "./send";
import { settle } from "./settle";

const LARGEST_BATCH = 500;

/** Replies in hand. They stay here until they are written, however long the database is away. */
export class Results {
  readonly #ctx: Context;
  #waiting: Finished[] = [];
  #writing: Promise<void> | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  get size(): number {
    return this.#waiting.length;
  }

  /** A refusal may slow or hold its provider, so it is written before anything more is claimed. */
  get holdsFailure(): boolean {
    return this.#waiting.some(({ reply }) => reply.outcome !== "accepted");
  }

  add(result: Finished): void {
    this.#waiting.push(result);
  }

  /** Writes one batch, or joins the write that is under way. */
  writeSome(): Promise<void> {
    this.#writing ??= this.#write().finally(() => {
      this.#writing = undefined;
    });
    return this.#writing;
  }

  async writeAll(): Promise<void> {
    while (this.size > 0) await this.writeSome();
  }

  async #write(): Promise<void> {
    // A late reply and a newer one for the same message go in separate batches.
    const seen = new Set<string>();
    const batch = new Set(
      this.#waiting.slice(0, LARGEST_BATCH).filter(({ delivery }) => !seen.has(delivery.id) && seen.add(delivery.id)),
    );
    await this.#settle([...batch]);
    this.#waiting = this.#waiting.filter((result) => !batch.has(result));
  }

  /** One result that cannot be written must not block the rest. Its lease expires, which makes its outcome unknown. */
  async #settle(batch: readonly Finished[]): Promise<void> {
    try {
      await settle(this.#ctx, batch);
    } catch (error) {
      if (isDatabaseUnavailable(error)) throw error;
      if (batch.length > 1) for (const result of batch) await this.#settle([result]);
      else this.#ctx.log.error({ error, messageId: batch[0]?.delivery.id }, "a reply could not be recorded");
    }
  }
}
