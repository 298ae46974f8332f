import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// The retry policy is bundled from lib/policy, so this builds inside the repository, with its tools.
process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });

const ENTRIES = ["index", "better-auth"];
const bundle = {
  entryPoints: ENTRIES.map((entry) => `src/${entry}.ts`),
  outdir: "dist",
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
};
await build({ ...bundle, absWorkingDir: process.cwd(), format: "esm" });
await build({ ...bundle, absWorkingDir: process.cwd(), format: "cjs", outExtension: { ".js": ".cjs" } });

execFileSync("npx", ["--no", "--", "tsc", "--project", "tsconfig.json"], { stdio: "inherit" });
// The declarations import each other without extensions, which only CommonJS allows. Either entry can read that.
writeFileSync("dist/types/package.json", '{ "type": "commonjs" }\n');
for (const entry of ENTRIES) {
  for (const ending of ["d.ts", "d.cts"])
    writeFileSync(`dist/${entry}.${ending}`, `export * from "./types/sdk/src/${entry}.js";\n`);
}
