import { Argument, Command, CommanderError, Option } from "commander";
import { rootCause } from "@/lib/base/errors";
import { redact } from "@/lib/base/redact";
import { ROLES } from "@/lib/base/roles";
import { exitCodeOf } from "@/lib/runtime/process";
import { loadDotenv } from "@/lib/settings/dotenv";
import { REAL_PROVIDER_TYPES } from "@/lib/settings/providers";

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
  .command("demo")
  .description("serve throwaway sample data, with live traffic and incidents to stage")
  .action(async () => (await import("./demo")).demo());

program
  .command("init")
  .description("write a commented sendledger.yaml and the default templates")
  .action(async () => (await import("./init")).init());

program
  .command("migrate")
  .description("bring the database's schema up to date")
  .action(async () => (await import("./migrate")).migrate());

program
  .command("templates")
  .description("work with the mail templates")
  .command("check")
  .description("render every template and locale with its sample data")
  .action(async () => (await import("./templates")).check());

program
  .command("doctor")
  .description("check the providers, the senders' domains, the database and the clock")
  .option("--send-to <address>", "also send one real message, and follow it")
  .option("--provider <name>", "the provider that sends it (default: the verification stream's first)")
  .option("--wait <duration>", "how long to follow it", "2m")
  .action(async (options) => (await import("./doctor")).doctor(options));

program
  .command("reload")
  .description("have the running processes read their settings again")
  .option("--dry-run", "only say what would change")
  .action(async (options) => (await import("./reload")).reload(options));

program
  .command("status")
  .description("say what the Overview says, and what waits; exits 1 if there is a trouble")
  .option("--json", "print only JSON")
  .action(async (options) => (await import("./status")).status(options));

program
  .command("evaluate")
  .description("try your policy against fakes of the providers, or against recorded replies; sends nothing")
  .addOption(new Option("--provider <type>", "only this one").choices(REAL_PROVIDER_TYPES))
  .option("--stream <name>", "whose policy to try (default: shipment, or every recorded stream)")
  .option("--recorded <file>", "replay a recording, and list the decisions that would differ")
  .option("--json", "print only JSON")
  .action(async (options) => (await import("./evaluate")).evaluate(options));

program
  .command("record <file>")
  .description("write redacted replies from the ledger to a file, for evaluate --recorded")
  .option("--window <duration>", "how far back", "7d")
  .option("--stream <name>", "only this one")
  .option("--limit <messages>", "at most this many, newest first", "5000")
  .action(async (file, options) => (await import("./evaluate")).record(file, options));

const user = program.command("user").description("manage who can sign in to the dashboard");
user
  .command("add <email>")
  .description("add a user and print their setup link")
  .requiredOption("--name <name>", "shown in the audit log")
  .addOption(new Option("--role <role>").choices(ROLES).default("viewer"))
  .action(async (email, options) => (await import("./user")).add(email, options));
user
  .command("list")
  .description("list the users")
  .action(async () => (await import("./user")).list());
user
  .command("role <email>")
  .description("change a user's role")
  .addArgument(new Argument("<role>").choices(ROLES))
  .action(async (email, role) => (await import("./user")).role(email, role));
user
  .command("reset <email>")
  .description("print a link with which a user chooses a new password")
  .action(async (email) => (await import("./user")).reset(email));
user
  .command("remove <email>")
  .description("remove a user, and revoke their sessions, their invitations and their keys with more than send")
  .option("--revoke-all-keys", "also revoke their keys that can only send")
  .action(async (email, options) => (await import("./user")).remove(email, options));

program
  .command("backup <file>")
  .description("write the embedded ledger to a file; the server must be stopped")
  .action(async (file) => (await import("./backup")).backup(file));

program
  .command("restore <file>")
  .description("load a backup into an empty database, embedded or Postgres, with sending paused")
  .action(async (file) => (await import("./backup")).restore(file));

program
  .command("after-restore")
  .description("after restoring Postgres: pause sending, and put waiting messages in doubt")
  .action(async () => (await import("./backup")).markRestored());

program
  .command("rotate-secret")
  .description("put the ledger under SENDLEDGER_NEW_SECRET")
  .action(async () => (await import("./rotate-secret")).rotate());

try {
  loadDotenv();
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
