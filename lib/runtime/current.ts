import type { Runtime } from "./runtime";

// Next loads a module once per bundle, so the process's one runtime lives in a slot that they all see.
const SLOT = Symbol.for("sendledger.runtime");
const slots = globalThis as { [SLOT]?: Runtime };

export function setCurrentRuntime(runtime: Runtime): void {
  slots[SLOT] = runtime;
}

export const hasCurrentRuntime = (): boolean => slots[SLOT] !== undefined;

/** The runtime that `serve` or `instrumentation.ts` opened before the first request. */
export function currentRuntime(): Runtime {
  const runtime = slots[SLOT];
  if (!runtime) throw new Error("No runtime is open: instrumentation.ts has not run.");
  return runtime;
}
