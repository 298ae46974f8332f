import { causeOf } from "@/lib/policy/pacing";
import { scopeOf } from "@/lib/policy/scope";
import { firstWindow, nextWindow, type Window } from "@/lib/policy/window";
import type { Provider } from "@/lib/providers/provider";
import type { Room } from "./pack";
import type { Verdict } from "./send";

/** Of `concurrency`, so that a slow provider's backlog cannot keep a sign-up waiting for a slot. */
const SHARE_KEPT_FOR_FIRST_PRIORITY = 1 / 8;

/**
 * A mail in flight takes several times its size in memory: as stored, opened, and encoded for the provider. Each of
 * those steps also keeps the process from all other mail.
 */
const MOST_LARGE_BYTES = 8 * 1024 * 1024;

/** Of the window. A claim has a fixed cost, so through a backlog it waits for this much room. */
const WORTH_A_CLAIM = 1 / 4;

/** What this process has in flight at one provider, and how much more it may claim. */
export class ProviderSlots {
  readonly provider: Provider;
  /** More is due than there were slots for. */
  backlogged = false;
  /** Replies that may have started a hold or a pause: how many have come, and how many have been written. */
  readonly warnings = { heard: 0, written: 0 };
  readonly #concurrency: number;
  readonly #kept: number;
  #window: Window;
  #inFlight = 0;
  #largeBytes = 0;
  #lastFailed = false;

  constructor(provider: Provider, concurrency: number) {
    this.provider = provider;
    this.#concurrency = concurrency;
    this.#kept = concurrency > 1 ? Math.ceil(concurrency * SHARE_KEPT_FOR_FIRST_PRIORITY) : 0;
    this.#window = firstWindow(concurrency);
  }

  get room(): Room {
    const ordinary = Math.min(Math.floor(this.#window.size), this.#concurrency - this.#kept);
    const slots = Math.max(0, ordinary + this.#kept - this.#inFlight);
    return { slots, ordinarySlots: Math.max(0, ordinary - this.#inFlight), bytes: MOST_LARGE_BYTES - this.#largeBytes };
  }

  /** Whether enough has come free to be worth a claim of its own. */
  get wantsMore(): boolean {
    return this.backlogged && (this.#inFlight === 0 || this.room.ordinarySlots >= this.#window.size * WORTH_A_CLAIM);
  }

  take(largeBytes: number): void {
    this.#inFlight++;
    this.#largeBytes += largeBytes;
  }

  /** Gives whether the reply is a warning. One failure among successes is not: a hold takes many in a row. */
  release(largeBytes: number, reply: Verdict | undefined): boolean {
    this.#inFlight--;
    this.#largeBytes -= largeBytes;
    if (!reply) return false;
    this.#window = nextWindow(this.#window, reply, this.#concurrency);
    const [cause, failedBefore] = [causeOf(reply), this.#lastFailed];
    this.#lastFailed = cause !== null;
    return cause === "outage" ? failedBefore : cause !== null || scopeOf(reply) === "sender";
  }
}
