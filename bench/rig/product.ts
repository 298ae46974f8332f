import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Pool } from "undici";
import { freePort } from "@/scripts/postgres.js";
import { root } from "@/scripts/run.js";
import { until } from "./measure";

export const API_KEY = "an-api-key-for-benchmarks-and-nothing-else";
export const SECRET = "a-secret-for-benchmarks-and-nothing-else";

/** A folder that is removed at the end. */
export const scratch = mkdtempSync(path.join(tmpdir(), "sendledger-bench-"));
const children = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

export interface Running {
  child: ChildProcess;
  output(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a Node program with its output in a file, as a log collector would have it, and waits until it is ready. */
export async function startNode(
  args: string[],
  env: Record<string, string>,
  ready: string,
  settings?: object,
): Promise<Running> {
  const cwd = mkdtempSync(path.join(scratch, "process-"));
  if (settings) writeFileSync(path.join(cwd, "sendledger.yaml"), JSON.stringify(settings));
  const logFile = path.join(cwd, "output");
  const log = openSync(logFile, "a");
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, NODE_ENV: "production", ...env },
    stdio: ["ignore", log, log],
  });
  children.add(child);
  const exited = once(child, "exit");
  const output = (): string => readFileSync(logFile, "utf8");
  await until(ready, () => {
    if (child.exitCode !== null) throw new Error(`${args.join(" ")} ended early:\n${output()}`);
    return output().includes(ready);
  });
  const stop = async (signal: NodeJS.Signals = "SIGTERM"): Promise<void> => {
    child.kill(signal);
    await exited;
  };
  return { child, output, stop };
}

/** The most memory that it has held so far. Linux only. */
export const peakMegabytes = ({ child }: Running): number =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024;

/** The built product, as a user starts it. NODE_FLAGS passes flags such as --cpu-prof to it. */
function startProduct(
  args: string[],
  databaseUrl: string,
  settings: object,
  ready: string,
  env: Record<string, string> = {},
  bin = path.join(root, "bin/sendledger.js"),
): Promise<Running> {
  const flags = process.env.NODE_FLAGS?.split(" ") ?? [];
  const base = {
    DATABASE_URL: databaseUrl,
    SENDLEDGER_SECRET: SECRET,
    SENDLEDGER_API_KEY: API_KEY,
    SENDLEDGER_URL: "http://127.0.0.1",
  };
  return startNode([...flags, bin, ...args], { ...base, ...env }, ready, {
    from: "shop@example.com",
    ...settings,
  });
}

export const startWorker = (databaseUrl: string, settings: object): Promise<Running> =>
  startProduct(["worker"], databaseUrl, settings, "worker started");

export interface Answer {
  status: number;
  retryAfter: unknown;
  text: string;
}

export type Caller = (method: "GET" | "POST", route: string, body?: object, key?: string) => Promise<Answer>;

export function callerOf(port: number): Caller {
  const pool = new Pool(`http://127.0.0.1:${port}`, { connections: 300 });
  return async (method, route, body, key) => {
    const headers = {
      authorization: `Bearer ${API_KEY}`,
      "content-type": "application/json",
      ...(key && { "idempotency-key": key }),
    };
    const answer = await pool.request({
      method,
      path: route.startsWith("/api/") ? route : `/api/v1${route}`,
      headers,
      body: body && JSON.stringify(body),
    });
    return { status: answer.statusCode, retryAfter: answer.headers["retry-after"], text: await answer.body.text() };
  };
}

export interface Server extends Running {
  url: string;
  call: Caller;
}

interface ServerOptions {
  worker?: boolean;
  env?: Record<string, string>;
  /** Another program in the product's place, such as an earlier release. */
  bin?: string;
}

/** With an empty `databaseUrl`, it runs on the embedded database. */
export async function startServer(
  databaseUrl: string,
  settings: object,
  { worker, env: more, bin }: ServerOptions = {},
): Promise<Server> {
  const port = await freePort();
  const env = { ...more, PORT: String(port), SENDLEDGER_URL: `http://127.0.0.1:${port}` };
  const running = await startProduct(
    worker ? ["serve"] : ["serve", "--no-worker"],
    databaseUrl,
    settings,
    `127.0.0.1:${port}`,
    env,
    bin,
  );
  return { ...running, url: env.SENDLEDGER_URL, call: callerOf(port) };
}

export async function expectStatus(status: number, pending: Promise<Answer>): Promise<Answer> {
  const answer = await pending;
  if (answer.status !== status)
    throw new Error(`Expected ${status}, got ${answer.status}: ${answer.text.slice(0, 300)}`);
  return answer;
}
