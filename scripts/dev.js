import { ensurePackages } from "./install.js";

ensurePackages();
// Never the database that .env names: code that is half written would migrate it.
Object.assign(process.env, { DATABASE_URL: "", NEXT_MANUAL_SIG_HANDLE: "1", NEXT_TELEMETRY_DISABLED: "1" });
process.argv.push("dev", "--hostname", process.env.SENDLEDGER_HOST ?? "127.0.0.1");
// In this process, so that a signal reaches the server itself.
await import("next/dist/bin/next");
