import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * Runs a command in the project's folder, and ends this script with its exit code if it fails. A `quiet` command's
 * output is shown only then.
 */
export function run(command, args, env = {}, { quiet = false } = {}) {
  const { status, stdout } = spawnSync(command, args, {
    cwd: root,
    stdio: ["inherit", quiet ? "pipe" : "inherit", "inherit"],
    env: { ...process.env, ...env },
    shell: process.platform === "win32",
  });
  if (status === 0) return;
  if (stdout) process.stderr.write(stdout);
  process.exit(status ?? 1);
}
