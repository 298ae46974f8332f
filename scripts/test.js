import { ensurePackages } from "./install.js";
import { startPostgres } from "./postgres.js";
import { ensureProgram, isRoot } from "./programs.js";
import { run } from "./run.js";

ensurePackages();
const CHROMIUM_PATH = process.env.CHROMIUM_PATH ?? ensureProgram("chromium");
for (const program of ["promtool", "pgbouncer"]) ensureProgram(program);
// Only root can start Postfix, or install the mail clients. A test that lacks its program is reported as skipped.
if (isRoot) for (const program of ["postfix", "swaks", "django"]) ensureProgram(program);
run(process.execPath, ["scripts/build.js"]);

const postgres = await startPostgres({ fsync: "off", full_page_writes: "off" });
process.on("exit", () => postgres.stop());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const env = { CHROMIUM_PATH, TEST_DATABASE_URL: postgres.url };
run("npx", ["--no", "--", "vitest", "run"], env);
run("npx", ["--no", "--", "playwright", "test"], env);
