import { authenticate, bearerToken, isSecret } from "@/lib/access/authenticate";
import { isHiddenOnPublicHost } from "@/lib/access/origins";
import { Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { type Actor, RECIPIENT, SYSTEM } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Runtime } from "@/lib/runtime/runtime";
import { readJson } from "./body";
import type { Route } from "./definition";
import { once } from "./once";
import { problemResponse } from "./problem";

async function admit(ctx: Context, { allow, perApp }: Route, request: Request): Promise<Actor> {
  if (allow === "anyone") return RECIPIENT;
  if (allow === "cron") {
    const { cronSecret } = ctx.settings.environment;
    if (!cronSecret) throw new Problem("not_found", "The cron routes are off. Set CRON_SECRET to turn them on.");
    if (isSecret(bearerToken(request.headers), cronSecret)) return SYSTEM;
    throw new Problem("unauthenticated", "Send CRON_SECRET as `Authorization: Bearer <secret>`.");
  }
  const actor = await authenticate(ctx, request);
  if (!actor) throw new Problem("unauthenticated", "Sign in, or send an API key as `Authorization: Bearer <key>`.");
  if (actor.app && !perApp)
    throw new Problem("forbidden", "This key is bound to one app, and this route is about what all apps share.");
  if (allow.some((permission) => actor.permissions.includes(permission))) return actor;
  throw new Problem("forbidden", `${actor.kind === "user" ? "Your role" : "This key's scopes"} cannot do this.`);
}

async function call(
  runtime: Runtime,
  route: Route,
  request: Request,
  params: Record<string, string>,
): Promise<Response> {
  const actor = await admit(runtime.ctx, route, request);
  const headers = new Headers({ "cache-control": "no-store" });
  const given = {
    ctx: { ...runtime.ctx, actor },
    runtime,
    request,
    headers,
    param: (name: string) => params[name] ?? "",
    query: route.query && parseInput(route.query, Object.fromEntries(new URL(request.url).searchParams)),
    body: route.body && parseInput(route.body, await readJson(request, route.bodyLimit)),
  };
  const result = await (route.once ? once(given, (ctx) => route.handle({ ...given, ctx })) : route.handle(given));
  if (result instanceof Response) return result;
  if (route.status === 204) return new Response(null, { status: 204, headers });
  return Response.json(result, { status: route.status ?? 200, headers });
}

/** Authenticates, parses, calls one verb and answers. Without a route, the answer is that there is none. */
export async function answer(
  runtime: Runtime,
  route: Route | undefined,
  request: Request,
  params: Record<string, string>,
): Promise<Response> {
  try {
    if (isHiddenOnPublicHost(runtime.ctx.settings.environment, request))
      throw new Problem("not_found", "This host serves only verify, unsubscribe and hooks.");
    if (!route) throw new Problem("not_found", "No route has this method and path. See /api/v1/openapi.json.");
    return await runtime.unlessSilent(call(runtime, route, request, params));
  } catch (error) {
    return problemResponse(error, runtime.ctx.log, request);
  }
}
