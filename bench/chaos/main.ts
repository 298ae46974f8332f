import { startPostgres } from "@/scripts/postgres.js";
import { runChaos } from "./run";

const TITLES = {
  direct: "Straight to Postgres",
  pgbouncer: "Through PgBouncer in transaction mode",
  batches: "In batches",
};
const ROUTES = ["direct", "pgbouncer", "batches"] as const;

const asked = process.argv.slice(2);
if (!asked.every((name) => ROUTES.some((route) => route === name))) {
  console.error(`Usage: npm run chaos [-- ${ROUTES.join(" | ")}]`);
  process.exit(2);
}

// With fsync on, since the server is going to crash.
const postgres = await startPostgres();
process.on("exit", () => postgres.stop());
process.on("SIGINT", () => process.exit(1));

let kept = true;
for (const route of ROUTES.filter((name) => asked.length === 0 || asked.includes(name))) {
  console.log(TITLES[route]);
  for (const { promise, figure, holds } of await runChaos(postgres, route)) {
    console.log(`  ${holds ? "kept  " : "BROKEN"}  ${promise}: ${figure}`);
    kept &&= holds;
  }
}
process.exit(kept ? 0 : 1);
