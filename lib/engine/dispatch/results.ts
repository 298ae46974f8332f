import type { DeliveryRow } from "@/db/schema/messages";
import { MINUTE } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { renewLeases } from "@/lib/ledger/lease";
import { LEASE_MARGIN_MS } from "./claim";
import { rehearse } from "./rehearse";
import type { Finished } from "./send";
import { settle } from "./settle";
import { writeApart } from "./write-apart";

/** Of deliveries. A kill would leave them in doubt. */
const MOST_UNWRITTEN = 1000;

/** After this, a reply that alone cannot be written lets its lease expire, so that a person sees the message. */
const LONGEST_RENEWAL_MS = 15 * MINUTE;

const answeredIn = (requests: readonly Finished[]): DeliveryRow[] =>
  requests.flatMap(({ answers }) => answers.map(({ delivery }) => delivery));

/** A late reply and a newer one for the same delivery go in separate writes. */
function writesOf(requests: readonly Finished[]): Finished[][] {
  const writes: Finished[][] = [];
  const ids = new Set<string>();
  for (const request of requests) {
    const own = answeredIn([request]).map(({ id }) => id);
    if (writes.length === 0 || own.some((id) => ids.has(id))) writes.push([]);
    writes.at(-1)?.push(request);
    for (const id of own) ids.add(id);
  }
  return writes;
}

/** Replies in hand. Each stays here until it is written, whatever the database's error. */
export class Results {
  readonly #ctx: Context;
  /** Those whose first write has not ended. */
  readonly #fresh = new Set<Finished>();
  /** Those whose write failed. Each stops all claims, until it is shown that others can be written. */
  readonly #failed = new Map<Finished, { stopsClaims: boolean }>();
  #lastWrite: Promise<void> = Promise.resolve();
  #nextWrite: Promise<void> | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  get size(): number {
    return this.#fresh.size + this.#failed.size;
  }

  get isIdle(): boolean {
    return this.#fresh.size === 0;
  }

  /** The deliveries whose lease must not end, because their reply is here. */
  get leased(): DeliveryRow[] {
    const recent = this.#ctx.clock.now() - LONGEST_RENEWAL_MS;
    const failed = [...this.#failed].filter(([{ finishedAt }, { stopsClaims }]) => stopsClaims || finishedAt > recent);
    return answeredIn([...this.#fresh, ...failed.map(([request]) => request)]);
  }

  /** Settles once its write has been tried. Replies that come during a write go together in the next. */
  add(request: Finished): Promise<void> {
    this.#fresh.add(request);
    this.#nextWrite ??= this.#lastWrite.then(async () => {
      this.#nextWrite = undefined;
      const taken = [...this.#fresh];
      await this.#write(taken);
      for (const one of taken) this.#fresh.delete(one);
    });
    this.#lastWrite = this.#nextWrite;
    return this.#nextWrite;
  }

  async allowClaims(): Promise<boolean> {
    if (answeredIn([...this.#fresh]).length > MOST_UNWRITTEN) await this.#lastWrite;
    const stopping = [...this.#failed.values()].filter(({ stopsClaims }) => stopsClaims);
    if (stopping.length > 0 && !(await rehearse(this.#ctx))) return false;
    for (const failure of stopping) failure.stopsClaims = false;
    return true;
  }

  /** Waits until each reply in hand has been tried. */
  async flush(): Promise<void> {
    while (!this.isIdle) await this.#lastWrite;
  }

  /** Tries the failed ones again, and keeps the leases of those that still fail from every other process. */
  async retryFailed(): Promise<void> {
    await this.#write([...this.#failed.keys()]);
    if (this.#failed.size > 0) await renewLeases(this.#ctx, this.leased, LEASE_MARGIN_MS).catch(() => false);
  }

  async #write(requests: readonly Finished[]): Promise<void> {
    for (const together of writesOf(requests)) {
      const failed = await writeApart(together, (some) => settle(this.#ctx, some));
      for (const request of together) {
        if (!failed.has(request)) this.#failed.delete(request);
        else if (!this.#failed.has(request)) {
          const messageId = request.answers[0]?.delivery.id;
          this.#ctx.log.error({ error: failed.get(request), messageId }, "a reply could not be recorded, and is kept");
          // Guard: a reply is kept until it is written.
          this.#failed.set(request, { stopsClaims: true });
        }
      }
    }
  }
}
