import { loadSettings } from "@/lib/settings/load";
import { openRuntime, type Runtime } from "./runtime";

// Next loads a module once per bundle, so the process's one runtime lives in a slot that they all see.
const SLOT = Symbol.for("sendledger.runtime");
const slots = globalThis as { [SLOT]?: Promise<Runtime> };

export function setCurrentRuntime(runtime: Runtime): void {
  slots[SLOT] = Promise.resolve(runtime);
}

export const hasCurrentRuntime = (): boolean => slots[SLOT] !== undefined;

/** The runtime that `serve` made, or under plain `next start` one opened from the environment. */
export function currentRuntime(): Promise<Runtime> {
  slots[SLOT] ??= openRuntime(loadSettings()).catch((error: unknown) => {
    delete slots[SLOT];
    throw error;
  });
  return slots[SLOT];
}
