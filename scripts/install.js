import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { root, run } from "./run.js";

const changedAt = (file) => (existsSync(path.join(root, file)) ? statSync(path.join(root, file)).mtimeMs : 0);

/** Installs the packages if they are missing or older than the lockfile. It needs none of them itself. */
export function ensurePackages() {
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json") - 5000) return;
  // The build tools are dev dependencies, and no package here needs its install script.
  run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}
