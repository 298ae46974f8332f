import { spawn } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { freePort, serverAccount } from "@/scripts/postgres.js";
import { ensureProgram } from "@/scripts/programs.js";
import { until } from "../rig/measure";

/** Starts PgBouncer in transaction mode in front of a database, and gives the address to use in its place. */
export async function startPgBouncer(
  databaseUrl: string,
  atEnd = (stop: () => void): unknown => process.on("exit", stop),
): Promise<string> {
  const url = new URL(databaseUrl);
  const port = await freePort();
  const folder = mkdtempSync(path.join(tmpdir(), "sendledger-pgbouncer-"));
  chmodSync(folder, 0o755);
  const settings = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port} user=${url.username}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    "max_client_conn = 500",
    "log_connections = 0",
    "log_disconnections = 0",
  ];
  writeFileSync(path.join(folder, "pgbouncer.ini"), settings.join("\n"));
  const child = spawn(ensureProgram("pgbouncer"), ["pgbouncer.ini"], { cwd: folder, ...serverAccount() });
  atEnd(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  let output = "";
  child.stderr.on("data", (chunk) => {
    output += chunk;
  });
  await until("PgBouncer", () => output.includes("process up"), { atMostMs: 10_000 });
  url.port = String(port);
  return url.href;
}
