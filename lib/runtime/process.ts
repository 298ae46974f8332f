import { isSettingsError } from "@/lib/base/errors";

export const exitCodeOf = (error: unknown): number => (isSettingsError(error) ? 2 : 1);

/** Later signals are ignored too: a terminal and npm each pass one on, and the second must not cut the drain short. */
export function untilStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    process.on("SIGTERM", () => resolve());
    process.on("SIGINT", () => resolve());
  });
}
