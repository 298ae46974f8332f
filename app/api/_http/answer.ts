import { authenticate, bearerToken, isSecret } from "@/lib/access/authenticate";
import { isHiddenOnPublicHost } from "@/lib/access/origins";
import { whyForbidden } from "@/lib/access/permissions";
import { Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { readTraceparent } from "@/lib/base/tracing";
import { type Actor, RECIPIENT, SYSTEM } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Runtime } from "@/lib/runtime/runtime";
import { readJson } from "./body";
import { fullPath, isTraced, type Route } from "./definition";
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
  throw new Problem("forbidden", whyForbidden(actor, allow));
}

async function call(
  runtime: Runtime,
  route: Route,
  request: Request,
  params: Record<string, string>,
  traceparent: string | undefined,
): Promise<Response> {
  const actor = await admit(runtime.ctx, route, request);
  const headers = new Headers({ "cache-control": "no-store" });
  const given = {
    ctx: { ...runtime.ctx, actor, traceparent },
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

async function respond(
  runtime: Runtime,
  route: Route | undefined,
  request: Request,
  params: Record<string, string>,
  traceparent: string | undefined,
): Promise<Response> {
  try {
    if (isHiddenOnPublicHost(runtime.ctx.settings.environment, request))
      throw new Problem("not_found", "This host serves only verify, unsubscribe and hooks.");
    if (!route) throw new Problem("not_found", "No route has this method and path. See /api/v1/openapi.json.");
    const response = await runtime.unlessSilent(call(runtime, route, request, params, traceparent));
    if (response.status === 202) runtime.refusedWrites.stored();
    return response;
  } catch (error) {
    if (request.method === "POST") runtime.refusedWrites.failed(error);
    return problemResponse(error, runtime.ctx.log, request);
  }
}

/** Authenticates, parses, calls one verb and answers. Without a route, the answer is that there is none. */
export async function answer(
  runtime: Runtime,
  route: Route | undefined,
  request: Request,
  params: Record<string, string>,
): Promise<Response> {
  const { tracer, clock } = runtime.ctx;
  const traceparent = readTraceparent(request.headers.get("traceparent"));
  if (!tracer || !route || !isTraced(route)) return respond(runtime, route, request, params, traceparent);
  // The route's pattern and never the URL, which may hold an address.
  const [method, path] = [route.method, fullPath(route)];
  const span = tracer.start(`${method} ${path}`, "server", traceparent, clock.now());
  const response = await respond(runtime, route, request, params, span.traceparent);
  const attributes = {
    "http.request.method": method,
    "http.route": path,
    "http.response.status_code": response.status,
  };
  span.end(clock.now(), attributes, response.status >= 500);
  return response;
}
