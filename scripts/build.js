import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { root, run } from "./run.js";

const SOURCES = [
  "app",
  "cli",
  "components",
  "db",
  "lib",
  "instrumentation.ts",
  "proxy.ts",
  "next.config.js",
  "package-lock.json",
  "scripts/build.js",
];
const STAMP = path.join(root, "dist", "sources.sha256");

function filesUnder(name) {
  const full = path.join(root, name);
  if (!existsSync(full)) return [];
  return statSync(full).isDirectory()
    ? readdirSync(full).flatMap((entry) => filesUnder(path.join(name, entry)))
    : [full];
}

function hashSources() {
  const hash = createHash("sha256");
  for (const file of SOURCES.flatMap(filesUnder).filter((name) => !name.endsWith(".test.ts"))) {
    hash.update(path.relative(root, file)).update(readFileSync(file));
  }
  return hash.digest("hex");
}

async function buildCommandLine() {
  rmSync(path.join(root, "dist"), { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: ["cli/main.ts"],
    outdir: "dist",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
  });
}

/** Turbopack names each external package by a hashed symlink, which `npm pack` drops. Their own names work anywhere. */
function restorePackageNames() {
  const links = path.join(root, ".next", "node_modules");
  if (!existsSync(links)) return;
  const hashed = readdirSync(links).flatMap((name) =>
    name.startsWith("@") ? readdirSync(path.join(links, name)).map((inner) => `${name}/${inner}`) : name,
  );
  for (const file of filesUnder(".next/server").filter((name) => name.endsWith(".js"))) {
    const code = readFileSync(file, "utf8");
    const restored = hashed.reduce((text, name) => text.replaceAll(name, name.replace(/-[0-9a-f]{16}$/, "")), code);
    if (restored !== code) writeFileSync(file, restored);
  }
  rmSync(links, { recursive: true });
}

const sources = hashSources();
const isBuilt =
  existsSync(STAMP) && readFileSync(STAMP, "utf8") === sources && existsSync(path.join(root, ".next", "BUILD_ID"));

if (process.argv.includes("--cli")) {
  await buildCommandLine();
} else if (!isBuilt) {
  console.error("Building Sendledger, which takes about a minute.");
  await buildCommandLine();
  const env = { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" };
  run(process.execPath, ["node_modules/next/dist/bin/next", "build"], env, { quiet: true });
  restorePackageNames();
  writeFileSync(STAMP, sources);
}
