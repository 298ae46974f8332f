import { setTimeout as delay } from "node:timers/promises";
import { rootCause } from "@/lib/base/errors";
import { settingsReader } from "@/lib/settings/load";
import { hasCurrentRuntime, setCurrentRuntime } from "./current";
import { exitCodeOf, LONGEST_DRAIN_MS, reloadWhenAsked, untilStopSignal } from "./process";
import { openRuntime, type Runtime } from "./runtime";
import { welcome } from "./welcome";

/**
 * On a signal Next finishes its own requests and exits, which would cut ours to the providers. It has no hook to wait
 * for, so its exit is held back until their replies are recorded.
 */
async function stopWithNext(runtime: Runtime): Promise<void> {
  await untilStopSignal();
  const { exit } = process;
  const nextIsDone = new Promise<void>((resolve) => {
    process.exit = (() => resolve()) as typeof exit;
  });
  // With this set, Next does nothing on a signal.
  const drained = process.env.NEXT_MANUAL_SIG_HANDLE ? null : Promise.race([nextIsDone, delay(LONGEST_DRAIN_MS)]);
  try {
    await Promise.all([drained, runtime.stopEngine()]);
    await runtime.close();
    exit(0);
  } catch (error) {
    console.error(rootCause(error).message);
    exit(1);
  }
}

/** Runs the engine under plain `next start` or `next dev`. Under `sendledger serve` the runtime is already there. */
export async function startUnderNext(): Promise<void> {
  if (hasCurrentRuntime() || process.env.NEXT_PHASE === "phase-production-build") return;
  try {
    const readSettings = settingsReader();
    const runtime = await openRuntime(readSettings(), { readSettings });
    setCurrentRuntime(runtime);
    // On a host that freezes the process between requests, the cron routes do the work.
    if (process.env.SENDLEDGER_WORKER !== "off") runtime.startEngine();
    reloadWhenAsked(runtime, { loops: !runtime.ctx.settings.environment.cronDriven });
    await welcome(runtime);
    void stopWithNext(runtime);
  } catch (error) {
    console.error(rootCause(error).message);
    process.exit(exitCodeOf(error));
  }
}
