import { requestRuntime } from "@/app/_runtime";
import { answer } from "./answer";
import { type Definition, METHODS, type Method, type Route } from "./definition";

export interface Handler {
  (request: Request, context: { params: Promise<object> }): Promise<Response>;
  /** For the OpenAPI document and the access tests. */
  route: Route | undefined;
}

export type Handlers = Record<Method, Handler>;

function handlerOf(route: Route | undefined): Handler {
  const handle = async (request: Request, { params }: { params: Promise<object> }): Promise<Response> =>
    answer(await requestRuntime(), route, request, { ...(await params) });
  return Object.assign(handle, { route });
}

/** A route file's exports. Every method gets a handler, because Next answers a missing one with an empty 405. */
export function handlersAt(path: string, definitions: Partial<Record<Method, Definition>>): Handlers {
  const entries = METHODS.map((method) => {
    const definition = definitions[method];
    return [method, handlerOf(definition && { ...definition, method, path })];
  });
  return Object.fromEntries(entries);
}

export const routesIn = (files: readonly Handlers[]): Route[] =>
  files.flatMap((file) => METHODS.flatMap((method) => file[method].route ?? []));
