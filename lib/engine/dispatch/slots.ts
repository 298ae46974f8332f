import type { Room } from "@/lib/ledger/claim";
import { firstWindow, nextWindow } from "@/lib/policy/pacing";
import type { Provider, Reply } from "@/lib/providers/provider";

/** Of `concurrency`, so that a slow provider's backlog cannot keep a sign-up waiting for a slot. */
const SHARE_KEPT_FOR_FIRST_PRIORITY = 1 / 8;
/** A mail in flight takes several times its size in memory: as stored, opened, and encoded for the provider. */
const MOST_LARGE_BYTES = 16 * 1024 * 1024;

/** What this process has in flight at one provider, and how much more it may start. */
export class ProviderSlots {
  readonly provider: Provider;
  /** More is due than there were slots for. */
  backlogged = false;
  readonly #concurrency: number;
  readonly #kept: number;
  #window: number;
  #inFlight = 0;
  #largeBytes = 0;

  constructor(provider: Provider, concurrency: number) {
    this.provider = provider;
    this.#concurrency = concurrency;
    this.#kept = concurrency > 1 ? Math.ceil(concurrency * SHARE_KEPT_FOR_FIRST_PRIORITY) : 0;
    this.#window = firstWindow(concurrency);
  }

  get room(): Room {
    const ordinary = Math.min(Math.floor(this.#window), this.#concurrency - this.#kept);
    return {
      slots: Math.max(0, ordinary + this.#kept - this.#inFlight),
      ordinarySlots: Math.max(0, ordinary - this.#inFlight),
      bytes: MOST_LARGE_BYTES - this.#largeBytes,
    };
  }

  /** Whether enough has come free to be worth a claim of its own. */
  get wantsMore(): boolean {
    return this.#inFlight === 0 || (this.backlogged && this.room.ordinarySlots >= this.#window / 4);
  }

  take(largeBytes: number): void {
    this.#inFlight++;
    this.#largeBytes += largeBytes;
  }

  release(largeBytes: number, reply: Reply): void {
    this.#inFlight--;
    this.#largeBytes -= largeBytes;
    this.#window = nextWindow(this.#window, reply, this.#concurrency);
  }
}
