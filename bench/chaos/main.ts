import { startPostgres } from "@/scripts/postgres.js";
import { FULL, type Plan, type Route, runChaos, SHORT } from "./run";

const RUNS: Record<string, { title: string; route: Route; plan: Plan }> = {
  direct: { title: "Straight to Postgres", route: "direct", plan: FULL },
  pgbouncer: { title: "Through PgBouncer in transaction mode", route: "pgbouncer", plan: FULL },
  batches: { title: "In batches", route: "batches", plan: FULL },
  short: { title: "Each fault once, straight to Postgres", route: "direct", plan: SHORT },
};

const asked = process.argv.slice(2);
if (!asked.every((name) => Object.hasOwn(RUNS, name))) {
  console.error(`Usage: npm run chaos [-- ${Object.keys(RUNS).join(" | ")}]`);
  process.exit(2);
}

// With fsync on, since the server is going to crash.
const postgres = await startPostgres();
process.on("exit", () => postgres.stop());
process.on("SIGINT", () => process.exit(1));

let kept = true;
for (const [name, { title, route, plan }] of Object.entries(RUNS)) {
  if (asked.length === 0 ? plan === SHORT : !asked.includes(name)) continue;
  console.log(title);
  for (const { promise, figure, holds } of await runChaos(postgres, route, plan)) {
    console.log(`  ${holds ? "kept  " : "BROKEN"}  ${promise}: ${figure}`);
    kept &&= holds;
  }
}
process.exit(kept ? 0 : 1);
