import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { ensureProgram, isRoot } from "./programs.js";

/** Below the ports that the system hands out, since any new connection could take one of those before its server starts. */
export async function freePort() {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Postgres and PgBouncer refuse to run as root. */
export function serverAccount() {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return isRoot ? { uid: id("-u"), gid: id("-g") } : {};
}

/** Starts a throwaway Postgres server on the loopback address. `settings` are lines of postgresql.conf. */
export async function startPostgres(settings = {}) {
  const bin = path.dirname(realpathSync(ensureProgram("postgres")));
  const folder = mkdtempSync(path.join(tmpdir(), "sendledger-postgres-"));
  const account = serverAccount();
  if (isRoot) chownSync(folder, account.uid, account.gid);
  const call = (program, args) =>
    execFileSync(path.join(bin, program), ["-D", "data", ...args], {
      cwd: folder,
      ...account,
      stdio: ["ignore", "ignore", "inherit"],
    });

  const port = await freePort();
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: folder,
    max_connections: 300,
    ...settings,
  };
  const options = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`);
  const start = () => call("pg_ctl", ["start", "-w", "-l", "log", "-o", options.join(" ")]);
  const halt = (mode) => call("pg_ctl", ["stop", "-w", "-m", mode]);
  call("initdb", ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]);
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    bin,
    start,
    halt,
    stop() {
      halt("immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
