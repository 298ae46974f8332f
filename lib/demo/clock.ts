import { type Clock, FakeClock, systemClock } from "@/lib/base/clock";

/** Starts in the past and moves when told to, so that the engine can live through a day in seconds. Then it is real. */
export class CatchUpClock implements Clock {
  #source: Clock;

  constructor(start: number) {
    this.#source = new FakeClock(start);
  }

  now(): number {
    return this.#source.now();
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return this.#source.sleep(ms, signal);
  }

  joinThePresent(): void {
    this.#source = systemClock;
  }
}
