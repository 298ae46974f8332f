import { ensurePackages } from "./install.js";
import { run } from "./run.js";

ensurePackages();
run(process.execPath, ["scripts/build.js"]);
// In this process, so that a signal reaches the server itself.
await import("../bin/sendledger.js");
