import { cpus } from "node:os";
import { startPostgres } from "@/scripts/postgres.js";
import { startProvider } from "./rig/provider";
import type { Rig } from "./rig/rig";
import { crowd } from "./work/crowd";
import { drain, realDrain } from "./work/drain";
import { embedded } from "./work/embedded";
import { flaky } from "./work/flaky";
import { burst, intake } from "./work/intake";
import { attachments, idle, priority } from "./work/latency";
import { memory } from "./work/memory";
import { million } from "./work/million";
import { outage } from "./work/outage";
import { configured, learned } from "./work/paced";
import { limits, peak, peakSignUps } from "./work/peak";
import { smtpMemory } from "./work/smtp-memory";
import { suppressions } from "./work/suppressions";
import { upgrade } from "./work/upgrade";
import { waysIn } from "./work/ways-in";

const WORK: Record<string, (rig: Rig) => Promise<void>> = {
  peak,
  "peak-sign-ups": peakSignUps,
  limits,
  drain,
  "real-mail": realDrain,
  learned,
  configured,
  idle,
  crowd,
  priority,
  attachments,
  outage,
  flaky,
  intake,
  "ways-in": waysIn,
  "smtp-memory": smtpMemory,
  burst,
  suppressions,
  million,
  memory,
  embedded,
  upgrade,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORK);
if (!chosen.every((name) => name in WORK)) {
  console.error(`Usage: npm run bench [-- ${Object.keys(WORK).join(" | ")}]`);
  process.exit(2);
}

// Postgres as it comes, with fsync on.
const postgres = await startPostgres();
process.on("exit", () => postgres.stop());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
console.log(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.versions.node}`);

const rig = { serverUrl: postgres.url, provider: await startProvider() };
for (const name of chosen) await WORK[name]?.(rig);
process.exit(0);
