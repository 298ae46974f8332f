import { existsSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { rootCause } from "@/lib/base/errors";
import { redact } from "@/lib/base/redact";
import { exitCodeOf } from "@/lib/runtime/process";

if (existsSync(".env")) process.loadEnvFile();

const program = new Command("sendledger")
  .description("Each message is sent once, or a person can see why not and can put it right.")
  .exitOverride();

// Each command loads its own code, so that a worker does not carry the dashboard.
program
  .command("serve")
  .description("migrate, then run the dashboard, the API and the engine")
  .option("--no-worker", "leave the engine to other processes or to the cron routes")
  .action(async (options) => (await import("./serve")).serve(options));

program
  .command("worker")
  .description("run the engine alone; needs DATABASE_URL")
  .action(async () => (await import("./worker")).worker());

program
  .command("init")
  .description("write a commented sendledger.yaml and the default templates")
  .action(async () => (await import("./init")).init());

program
  .command("migrate")
  .description("bring the database's schema up to date")
  .action(async () => (await import("./migrate")).migrate());

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(exitCodeOf(error) === 2 ? (error as Error).message : redact(rootCause(error).message));
    process.exitCode = exitCodeOf(error);
  }
}
// Next leaves timers behind. The empty write waits for output that a pipe has not taken yet.
process.stdout.write("", () => process.exit());
