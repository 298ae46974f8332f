import { rootCause } from "@/lib/base/errors";
import { loadSettings } from "@/lib/settings/load";
import { hasCurrentRuntime, setCurrentRuntime } from "./current";
import { exitCodeOf, untilStopSignal } from "./process";
import { openRuntime } from "./runtime";
import { welcome } from "./welcome";

/** Runs the engine under plain `next start` or `next dev`. Under `sendledger serve` the runtime is already there. */
export async function startUnderNext(): Promise<void> {
  if (hasCurrentRuntime() || process.env.NEXT_PHASE === "phase-production-build") return;
  try {
    const runtime = await openRuntime(loadSettings());
    setCurrentRuntime(runtime);
    // On a host that freezes the process between requests, the cron routes do the work.
    if (process.env.SENDLEDGER_WORKER !== "off") runtime.startEngine();
    await welcome(runtime);
    // Next exits by itself on a signal unless this is set, and then no attempt in flight can finish.
    if (process.env.NEXT_MANUAL_SIG_HANDLE) {
      void untilStopSignal()
        .then(runtime.close)
        .then(() => process.exit(0));
    }
  } catch (error) {
    console.error(rootCause(error).message);
    process.exit(exitCodeOf(error));
  }
}
