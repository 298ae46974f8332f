import type { Handlers } from "./_http/handlers";

/** What every route file of the API exports. They load on demand, because the one that asks is among them. */
export function routeFiles(): Promise<Handlers[]> {
  return Promise.all(Object.values(import.meta.glob<Handlers>("./**/route.ts")).map((load) => load()));
}
