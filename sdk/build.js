import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// The retry policy is bundled from lib/policy, so this builds inside the repository, with its tools.
process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });

const bundle = {
  entryPoints: ["src/index.ts"],
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
};
await build({ ...bundle, absWorkingDir: process.cwd(), format: "esm", outfile: "dist/index.js" });
await build({ ...bundle, absWorkingDir: process.cwd(), format: "cjs", outfile: "dist/index.cjs" });

execFileSync("npx", ["--no", "--", "tsc", "--project", "tsconfig.json"], { stdio: "inherit" });
// The declarations import each other without extensions, which only CommonJS allows. Either entry can read that.
writeFileSync("dist/types/package.json", '{ "type": "commonjs" }\n');
for (const entry of ["index.d.ts", "index.d.cts"]) {
  writeFileSync(`dist/${entry}`, 'export * from "./types/sdk/src/index.js";\n');
}
