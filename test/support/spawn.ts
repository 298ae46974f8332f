import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const BIN = path.join(ROOT, "bin/sendledger.js");

/** A scheduled check of senders asks DNS, so it runs only where the settings name a server of the test's own. */
export const withoutRealDns = (settings) =>
  settings.doctor?.dnsServers ? settings : { ...settings, doctor: { ...settings.doctor, every: "off" } };

/** Starts the built product as its own process, with only the given environment. The caller must stop it. */
export function spawnProduct(args, { cwd, env = {}, settings = undefined, bin = BIN }) {
  if (settings) writeFileSync(path.join(cwd, "sendledger.yaml"), JSON.stringify(withoutRealDns(settings)));
  const child = spawn(process.execPath, [bin, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  let output = "";
  const closed = once(child, "close").then(([code]) => ({ code, output }));
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
      child.emit("output");
    });
  }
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

/** Calls a running server's API with a key. Routes are under /api/v1 unless they start with /api. */
export const apiCaller =
  (url: string, key: string) =>
  async (method, route, body?, headers = {}) => {
    const response = await fetch(`${url}${route.startsWith("/api/") ? "" : "/api/v1"}${route}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${key}`, ...headers },
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  };
