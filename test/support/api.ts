import { readdirSync } from "node:fs";
import path from "node:path";
import { unescape as decode } from "node:querystring";
import { answer } from "@/app/api/_http/answer";
import { fullPath, type Route } from "@/app/api/_http/definition";
import { routesIn } from "@/app/api/_http/handlers";
import { packageRoot } from "@/lib/base/package-root";
import type { Runtime } from "@/lib/runtime/runtime";

/** The folders under app/api that hold a route file. */
export const routeFolders = readdirSync(path.join(packageRoot(), "app/api"), { recursive: true, encoding: "utf8" })
  .filter((file) => path.basename(file) === "route.ts")
  .map(path.dirname);

export const routes = routesIn(
  await Promise.all(routeFolders.map((folder) => import(/* @vite-ignore */ `../../app/api/${folder}/route.ts`))),
);

/** Stands in for Next's routing, so that one test can call several runtimes with no server between. */
export function serveRoutes(runtime: Runtime, served: readonly Route[]): (request: Request) => Promise<Response> {
  const patterns = served
    // A fixed path wins over one with a parameter.
    .toSorted((a, b) => Number(a.path.includes("{")) - Number(b.path.includes("{")))
    .map((route) => ({ route, pattern: new RegExp(`^${fullPath(route).replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`) }));
  return (request) => {
    const { pathname } = new URL(request.url);
    const found = patterns.find(({ route, pattern }) => route.method === request.method && pattern.test(pathname));
    const params = Object.entries(found?.pattern.exec(pathname)?.groups ?? {});
    return answer(
      runtime,
      found?.route,
      request,
      Object.fromEntries(params.map(([name, value]) => [name, decode(value)])),
    );
  };
}
