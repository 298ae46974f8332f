import { causeOf } from "./pacing";
import type { ScopedOutcome } from "./scope";

/** How many requests one process keeps in flight at a provider. */
export interface Window {
  size: number;
  failuresInARow: number;
}

const FIRST_SIZE = 8;
/** A provider that has taken this many at once has no low limit to find. */
const PROVEN_SIZE = 32;
/** An outage fails every request. A failure now and then costs only itself, and must not slow all other mail. */
const FAILURES_BEFORE_RESTART = 3;

export const firstWindow = (concurrency: number): Window => ({
  size: Math.min(FIRST_SIZE, concurrency),
  failuresInARow: 0,
});

/** It grows slowly at first, so that finding a limit costs few refusals. */
export function nextWindow({ size, failuresInARow }: Window, reply: ScopedOutcome, concurrency: number): Window {
  if (causeOf(reply) === "outage") {
    const restarts = failuresInARow + 1 >= FAILURES_BEFORE_RESTART;
    return restarts ? firstWindow(concurrency) : { size, failuresInARow: failuresInARow + 1 };
  }
  const growth = size < PROVEN_SIZE ? 0.25 : 1;
  return { size: reply.outcome === "accepted" ? Math.min(size + growth, concurrency) : size, failuresInARow: 0 };
}
