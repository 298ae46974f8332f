import { isSettingsError } from "@/lib/base/errors";

/** How long a process that is stopping waits for its callers' requests. */
export const LONGEST_DRAIN_MS = 20_000;

export const exitCodeOf = (error: unknown): number => (isSettingsError(error) ? 2 : 1);

/** Later signals are ignored too: a terminal and npm each pass one on, and the second must not cut the drain short. */
export function untilStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    process.on("SIGTERM", () => resolve());
    process.on("SIGINT", () => resolve());
  });
}
