import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { root as ROOT } from "@/scripts/run.js";

const COMMITS = { "0.1.0": "7412ab8", "0.2.0": "d07fdb3" };
type Release = keyof typeof COMMITS;

/** False in a shallow clone. */
export const hasReleases = spawnSync("git", ["cat-file", "-e", COMMITS["0.1.0"]], { cwd: ROOT }).status === 0;

/** Where a release's files are, once something has been imported from it. */
export const rootOf = (release: Release): string => path.join(ROOT, "node_modules/.cache/releases", release);

/** Builds and loads a module whose imports are of a release's code, from git history. */
export async function importFromRelease(release: Release, contents: string) {
  const root = rootOf(release);
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root, { recursive: true });
  const archive = execFileSync("git", ["archive", COMMITS[release], ":!docs/images"], {
    cwd: ROOT,
    maxBuffer: 2 ** 28,
  });
  execFileSync("tar", ["-x", "-C", root], { input: archive });
  const outfile = path.join(root, "module.mjs");
  await build({
    absWorkingDir: root,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    alias: { "@": root },
    stdin: { contents, resolveDir: root },
    outfile,
  });
  return import(/* @vite-ignore */ outfile);
}
