import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/postgres.js";
import { apiCaller, spawnProduct } from "./spawn";
import { API_KEY } from "./world";

export { BIN, ROOT } from "./spawn";

export function folderForTest() {
  const folder = mkdtempSync(path.join(tmpdir(), "sendledger-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** The built product as its own process, which is killed when the test ends. */
export function launch(args, { cwd = folderForTest(), ...options } = {}) {
  const product = spawnProduct(args, { cwd, ...options });
  onTestFinished(async () => void (await product.stop("SIGKILL")));
  return product;
}

/** A running server, and a caller of its API. */
export async function launchServer(args = ["serve"], options = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = { PORT: String(port), SENDLEDGER_API_KEY: API_KEY, SENDLEDGER_URL: url, ...options.env };
  const server = launch(args, { ...options, env });
  await server.printed(new RegExp(`127\\.0\\.0\\.1:${port}`));
  return { ...server, url, call: apiCaller(url, API_KEY) };
}

/** For `expect.poll`. The limit only ends a hung test. */
export const EVENTUALLY = { timeout: 90_000, interval: 50 };
