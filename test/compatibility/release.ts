import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { root as ROOT } from "@/scripts/run.js";

const COMMIT = "7412ab8";

/** False in a shallow clone. */
export const hasRelease = spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: ROOT }).status === 0;

/** What `serve` was, less the pages, which would take a build of their own. */
const SERVER = `
  import { serve } from "@hono/node-server";
  import { serveRoutes } from "@/app/api/_http/serve";
  import { routes } from "@/app/api/_routes";
  import { loadSettings } from "@/lib/base/settings/load";
  import { openRuntime } from "@/lib/runtime/runtime";
  const runtime = await openRuntime(loadSettings());
  runtime.startEngine();
  const port = Number(process.env.PORT);
  serve({ fetch: serveRoutes(runtime, routes), hostname: "127.0.0.1", port }, () => console.log("127.0.0.1:" + port));
`;

/** Builds 0.1.0's server and SDK from git history. */
export async function buildRelease() {
  const root = path.join(ROOT, "node_modules/.cache/release");
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root, { recursive: true });
  const archive = execFileSync("git", ["archive", COMMIT, ":!docs/images"], { cwd: ROOT, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x", "-C", root], { input: archive });
  /** Builds a program whose imports are of that release's code, and gives its file. */
  const bundle = async (name: string, contents: string): Promise<string> => {
    const outfile = path.join(root, `${name}.mjs`);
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
    return outfile;
  };
  const [server, sdk] = [await bundle("server", SERVER), await bundle("sdk", 'export * from "./sdk/src/index.ts";')];
  return { root, server, sdk, bundle };
}
