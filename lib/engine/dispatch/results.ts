import { MINUTE } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { type Leased, renewLease } from "@/lib/ledger/lease";
import { LEASE_MARGIN_MS } from "./plan";
import { rehearse } from "./rehearse";
import type { Finished } from "./send";
import { settle } from "./settle";
import { writeApart } from "./write-apart";

const LARGEST_BATCH = 500;
const MOST_UNWRITTEN = 1000;
/** A write spends half its time waiting for this process, so one alone falls behind a fast provider. */
const MOST_WRITES = 2;
/** How long a reply that is in no hurry waits for others. Each write has a fixed cost. */
const LONGEST_GATHERING_MS = 100;
/** After this, a reply that alone cannot be written lets its lease expire, so that a person sees the message. */
const LONGEST_RENEWAL_MS = 15 * MINUTE;

const isFailure = ({ reply, place }: Finished): boolean => reply.outcome !== "accepted" && !place;

/** A late reply and a newer one for the same message go in separate batches. */
function batchesOf(results: readonly Finished[]): Finished[][] {
  const batches: Map<string, Finished>[] = [];
  for (const result of results) {
    const last = batches.at(-1);
    if (last && last.size < LARGEST_BATCH && !last.has(result.delivery.id)) last.set(result.delivery.id, result);
    else batches.push(new Map([[result.delivery.id, result]]));
  }
  return batches.map((batch) => [...batch.values()]);
}

/** Replies in hand. Each stays here until it is written, whatever the database's error. */
export class Results {
  readonly #ctx: Context;
  readonly #waiting: Finished[] = [];
  readonly #writes = new Map<Promise<void>, Finished[]>();
  /** Replies whose write failed. Each stops all claims, until it is shown that others can be written. */
  readonly #failed = new Map<Finished, { stopsClaims: boolean }>();
  /** Refusals that wait, or are in their first write. */
  #failures = 0;
  /** Something that waits is in a hurry, or has waited long enough. */
  #isDue = false;
  #gathering: NodeJS.Timeout | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  get #fresh(): Finished[] {
    return this.#waiting.concat(...this.#writes.values());
  }

  get size(): number {
    return this.#fresh.length + this.#failed.size;
  }

  /** The messages whose lease must not end, because their reply is here. */
  get leased(): Leased[] {
    const recent = this.#ctx.clock.now() - LONGEST_RENEWAL_MS;
    const failed = [...this.#failed].filter(([{ finishedAt }, { stopsClaims }]) => stopsClaims || finishedAt > recent);
    return [...this.#fresh, ...failed.map(([result]) => result)].map(({ delivery }) => delivery);
  }

  /** A refusal may slow or hold its provider, so it is written before anything more is claimed. */
  get holdsFailure(): boolean {
    return this.#failures > 0;
  }

  get isIdle(): boolean {
    return this.#writes.size === 0 && this.#waiting.length === 0;
  }

  /** Starts writing them. Replies that come during a write go together in the next. */
  add(...results: Finished[]): void {
    this.#waiting.push(...results);
    this.#failures += results.filter(isFailure).length;
    this.#hurry();
  }

  /** As `add`, for an acceptance that may wait to be written with others. */
  gather(result: Finished): void {
    this.#waiting.push(result);
    this.#gathering ??= setTimeout(() => this.#hurry(), LONGEST_GATHERING_MS);
    this.#writeWaiting();
  }

  /** Waits until each reply in hand has been tried. */
  async flush(): Promise<void> {
    this.#hurry();
    while (this.#writes.size > 0) await Promise.all(this.#writes.keys());
  }

  async allowClaims(): Promise<boolean> {
    while (this.#fresh.length > MOST_UNWRITTEN) await Promise.race(this.#writes.keys());
    if (this.holdsFailure) await this.flush();
    const stopping = [...this.#failed.values()].filter(({ stopsClaims }) => stopsClaims);
    if (stopping.length > 0 && !(await rehearse(this.#ctx))) return false;
    for (const failure of stopping) failure.stopsClaims = false;
    return true;
  }

  /** Tries the failed ones again, and keeps the leases of those that still fail from every other process. */
  async retryFailed(): Promise<void> {
    await this.#writeAll([...this.#failed.keys()]);
    if (this.#failed.size === 0) return;
    for (const delivery of this.leased) await renewLease(this.#ctx, delivery, LEASE_MARGIN_MS).catch(() => false);
  }

  #hurry(): void {
    this.#isDue = this.#waiting.length > 0;
    this.#writeWaiting();
  }

  #writeWaiting(): void {
    const isFull = this.#waiting.length >= LARGEST_BATCH;
    if (isFull ? this.#writes.size >= MOST_WRITES : !this.#isDue || this.#writes.size > 0) return;
    const taken = this.#waiting.splice(0, LARGEST_BATCH);
    if (this.#waiting.length === 0) {
      this.#isDue = false;
      clearTimeout(this.#gathering);
      this.#gathering = undefined;
    }
    const write = this.#writeAll(taken).finally(() => {
      this.#writes.delete(write);
      this.#failures -= taken.filter(isFailure).length;
      this.#writeWaiting();
    });
    this.#writes.set(write, taken);
  }

  async #writeAll(results: readonly Finished[]): Promise<void> {
    for (const batch of batchesOf(results)) await this.#write(batch);
  }

  async #write(batch: readonly Finished[]): Promise<void> {
    const failed = await writeApart(batch, (some) => settle(this.#ctx, some));
    for (const result of batch) {
      if (!failed.has(result)) this.#failed.delete(result);
      else if (!this.#failed.has(result)) {
        const error = failed.get(result);
        this.#ctx.log.error({ error, messageId: result.delivery.id }, "a reply could not be recorded, and is kept");
        this.#failed.set(result, { stopsClaims: true });
      }
    }
  }
}
