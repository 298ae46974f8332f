import { isProblem, isSettingsError } from "@/lib/base/errors";
import { SYSTEM } from "@/lib/ledger/actor";
import type { Runtime } from "./runtime";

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

/** Reloads on SIGHUP, and whenever another process does. Where no loop may run, requests look for that instead. */
export function reloadWhenAsked({ ctx: { log }, reloader }: Runtime, { loops }: { loops: boolean }): void {
  if (loops) void reloader.watch();
  process.on("SIGHUP", () => {
    reloader
      .reload({ ...SYSTEM, id: "signal", name: "SIGHUP" })
      .then(({ warnings }) => {
        for (const warning of warnings) log.warn(warning);
      })
      // Settings that were refused have been logged.
      .catch((error: unknown) => isProblem(error) || log.error({ error }, "reload failed"));
  });
}
