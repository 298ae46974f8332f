import { type Clock, systemClock } from "@/lib/base/clock";

/** Runs at the real speed, but behind, and skips every wait until it has caught up: a day passes in seconds. */
export class CatchUpClock implements Clock {
  #behindMs: number;

  constructor(behindMs: number) {
    this.#behindMs = behindMs;
  }

  now(): number {
    return systemClock.now() - this.#behindMs;
  }

  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (this.#behindMs === 0) return systemClock.sleep(ms, signal);
    this.skipTo(this.#behindMs - Math.ceil(ms));
  }

  /** Moves on to this long before the present. It never goes back. */
  skipTo(agoMs: number): void {
    this.#behindMs = Math.max(0, Math.min(this.#behindMs, agoMs));
  }
}
