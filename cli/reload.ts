import type { Reloaded } from "@/lib/operations/settings/effects";
import { tellChange } from "@/lib/operations/settings/words";
import { callServer } from "./server-api";

export async function reload({ dryRun = false }: { dryRun?: boolean }): Promise<void> {
  const { changes, needsRestart, warnings } = await callServer<Reloaded>("/settings/reload", { dryRun });
  const lines = [
    ...(changes.length > 0 ? changes.map(tellChange) : ["The files change nothing."]),
    ...(needsRestart.length > 0 ? [`Only a restart can change: ${needsRestart.join(", ")}`] : []),
    ...warnings.map((warning) => `Warning: ${warning}`),
    dryRun ? "Nothing was applied." : "Reloaded. Every other process now reads its own files.",
  ];
  console.log(lines.join("\n"));
}
