import { mkdir, readFile, rm } from "node:fs/promises";
import path from "node:path";
import { build } from "esbuild";
import { parseAst } from "vitest/node";

const ROOT = path.resolve(import.meta.dirname, "../..");

/** A syntax tree's nodes, each before those inside it. */
const nodesIn = (tree) =>
  tree && typeof tree === "object" ? [...(tree.type ? [tree] : []), ...Object.values(tree).flatMap(nodesIn)] : [];

const assigned = (node) => (node.type === "Property" ? node.value : node.init);
const returned = (node) => (node.type === "ReturnStatement" ? node.argument : node.expression === true && node.body);
const lastCall = (nodes) => nodes.findLast(({ type }) => type === "CallExpression");

/** The parts of a guard that a fault can replace. Each is found by its place, so no name in the source matters. */
const PARTS = {
  statement: (nodes) => nodes[0],
  condition: (nodes) => nodes.find(({ test }) => test)?.test,
  comparison: (nodes) => nodes.find(({ type }) => type === "BinaryExpression"),
  value: (nodes) => nodes.map(returned).find(Boolean) ?? nodes.map(assigned).find(Boolean),
  call: lastCall,
  firstArgument: (nodes) => lastCall(nodes)?.arguments[0],
  lastArgument: (nodes) => lastCall(nodes)?.arguments.at(-1),
};

export interface Fault {
  /** The words of a `// Guard: ...` comment, which marks the code that follows it. */
  guard: string;
  part: keyof typeof PARTS;
  /** The code to put there, or a function that makes it from the code that was there. */
  becomes: string | ((code: string) => string);
}

function plant(source: string, markedAt: number, { guard, part, becomes }: Fault): string {
  const marked = nodesIn(parseAst(source, { lang: "ts" }).body).find(({ start }) => start > markedAt);
  const target = PARTS[part](nodesIn(marked));
  if (!target) throw new Error(`The guard "${guard}" has no ${part}.`);
  const code = typeof becomes === "string" ? becomes : becomes(source.slice(target.start, target.end));
  return source.slice(0, target.start) + (part === "statement" ? code : `(${code})`) + source.slice(target.end);
}

/** Loads a module with a fault planted in the real source beneath it, in whichever file holds the guard. */
export async function importWithFault(entry: string, fault: Fault) {
  const folder = path.join(ROOT, "node_modules/.cache/planted");
  await mkdir(folder, { recursive: true });
  const outfile = path.join(folder, `${crypto.randomUUID()}.mjs`);
  const marker = `// Guard: ${fault.guard}.\n`;
  let found = 0;
  const load = async (file) => {
    const source = await readFile(file.path, "utf8");
    if (!source.includes(marker)) return undefined;
    found += source.split(marker).length - 1;
    return { contents: plant(source, source.indexOf(marker), fault), loader: "ts" };
  };
  try {
    await build({
      absWorkingDir: ROOT,
      entryPoints: [entry],
      outfile,
      bundle: true,
      packages: "external",
      platform: "node",
      format: "esm",
      tsconfigRaw: { compilerOptions: { baseUrl: ROOT, paths: { "@/*": ["./*"] } } },
      plugins: [{ name: "plant", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) }],
    });
    if (found !== 1) throw new Error(`The source must have one "${marker.trim()}", and has ${found}.`);
    return await import(outfile);
  } finally {
    await rm(outfile, { force: true });
  }
}
