import { mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { onTestFinished } from "vitest";

const ROOT = path.resolve(import.meta.dirname, "../..");

/** Loads a module with a fault planted in the real source beneath it. The text to replace must be there exactly once. */
export async function importWithFault(entry: string, { file, replace, by }) {
  const source = readFileSync(path.join(ROOT, file), "utf8");
  if (source.split(replace).length !== 2)
    throw new Error(`${file} does not hold exactly one ${JSON.stringify(replace)}.`);
  const folder = path.join(ROOT, "node_modules/.cache/planted");
  mkdirSync(folder, { recursive: true });
  const outfile = path.join(folder, `${crypto.randomUUID()}.mjs`);
  onTestFinished(() => rmSync(outfile, { force: true }));
  const plant = (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, (loaded) =>
      loaded.path === path.join(ROOT, file) ? { contents: source.replace(replace, () => by), loader: "ts" } : undefined,
    );
  const tsconfigRaw = { compilerOptions: { baseUrl: ROOT, paths: { "@/*": ["./*"] } } };
  await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    tsconfigRaw,
    plugins: [{ name: "plant", setup: plant }],
  });
  return import(outfile);
}
