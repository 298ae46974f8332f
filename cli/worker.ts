import { setFlagsFromString } from "node:v8";
import { SettingsError } from "@/lib/base/errors";
import { reloadWhenAsked, untilStopSignal } from "@/lib/runtime/process";
import { openRuntime } from "@/lib/runtime/runtime";
import { settingsReader } from "@/lib/settings/load";
import { describeSetup, settingsWarnings } from "@/lib/settings/summary";

export async function worker(): Promise<void> {
  const readSettings = settingsReader();
  const settings = readSettings();
  if (!settings.environment.databaseUrl) {
    throw new SettingsError(
      "worker needs DATABASE_URL: the embedded database belongs to one process. Set it, or use `sendledger serve`.",
    );
  }
  // On a large machine V8 lets garbage reach four times the live heap, which a container's limit may not allow.
  setFlagsFromString("--heap-growing-percent=100");
  const stopped = untilStopSignal();
  const runtime = await openRuntime(settings, { readSettings });
  runtime.startEngine();
  reloadWhenAsked(runtime, { loops: true });
  const { log } = runtime.ctx;
  for (const line of describeSetup(settings)) log.info(line);
  for (const warning of settingsWarnings(settings)) log.warn(warning);
  if (runtime.sandbox) log.warn("Mail that this worker gives to the sandbox shows in no inbox. One `serve` shows it.");
  log.info("worker started");
  await stopped;
  await runtime.close();
}
