import { ensurePackages } from "./install.js";
import { startPostgres } from "./postgres.js";
import { ensureProgram, installPrograms, isRoot } from "./programs.js";
import { run } from "./run.js";

const programs = ["postgres", "promtool", "pgbouncer"];
if (!process.env.CHROMIUM_PATH) programs.push("chromium");
// Only root can start Postfix, or install the mail clients. A test that lacks its program is reported as skipped.
if (isRoot) programs.push("postfix", "swaks", "django", "php", "phpMailers", "ruby", "rubyMail");

const installing = installPrograms(programs);
ensurePackages();
run(process.execPath, ["scripts/build.js"]);
await installing;
for (const program of programs) ensureProgram(program);

const postgres = await startPostgres({ fsync: "off", full_page_writes: "off" });
process.on("exit", () => postgres.stop());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const env = { TEST_DATABASE_URL: postgres.url };
const slow = process.argv.includes("--slow");
run("npx", ["--no", "--", "vitest", "run", ...(slow ? ["--mode", "slow"] : [])], env);
run("npx", ["--no", "--", "playwright", "test", slow ? "--grep" : "--grep-invert", "@slow"], env);
