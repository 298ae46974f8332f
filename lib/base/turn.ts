import { setImmediate } from "node:timers/promises";

let end: Promise<void> | undefined;

/**
 * Waits for the end of this turn of the event loop. All who wait go on in step, so each stage of their work runs for all
 * of them before the next begins, while its code is in the processor's cache.
 */
export function endOfTurn(): Promise<void> {
  end ??= setImmediate().then(() => {
    end = undefined;
  });
  return end;
}
