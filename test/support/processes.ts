import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/postgres.js";
import { API_KEY } from "./world";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const BIN = path.join(ROOT, "bin/sendledger.js");

export function folderForTest() {
  const folder = mkdtempSync(path.join(tmpdir(), "sendledger-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Starts the built product as its own process, with only the given environment. It is killed when the test ends. */
export function launch(args, { env = {}, settings = undefined, cwd = folderForTest(), bin = BIN } = {}) {
  if (settings) writeFileSync(path.join(cwd, "sendledger.yaml"), JSON.stringify(settings));
  const child = spawn(process.execPath, [bin, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  let output = "";
  const closed = once(child, "close").then(([code]) => ({ code, output }));
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
      child.emit("output");
    });
  }
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  return {
    closed,
    output: () => output,
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return closed;
    },
    async printed(pattern) {
      while (!pattern.test(output)) {
        const ended = await Promise.race([once(child, "output").then(() => false), closed]);
        if (ended && !pattern.test(output)) throw new Error(`It ended without printing ${pattern}:\n${output}`);
      }
    },
  };
}

/** A running server, and a caller of its API. */
export async function launchServer(args = ["serve"], options = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = { PORT: String(port), SENDLEDGER_API_KEY: API_KEY, SENDLEDGER_URL: url, ...options.env };
  const server = launch(args, { ...options, env });
  await server.printed(new RegExp(`127\\.0\\.0\\.1:${port}`));
  async function call(method, route, body?, headers = {}) {
    const address = `${url}${route.startsWith("/api/") ? "" : "/api/v1"}${route}`;
    const response = await fetch(address, {
      method,
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${API_KEY}`, ...headers },
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  return { ...server, url, call };
}

/** For `expect.poll`. The limit only ends a hung test. */
export const EVENTUALLY = { timeout: 90_000, interval: 50 };
