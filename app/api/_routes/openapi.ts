import { z } from "zod";
import { describeApi, type OpenApi } from "../_http/openapi";
import { type Route, route } from "../_http/route";

/** `allRoutes` is a function, because the list that it gives holds this route too. */
export function openApiRoute(allRoutes: () => readonly Route[]): Route {
  let document: OpenApi | undefined;
  return route({
    method: "GET",
    path: "/openapi.json",
    summary: "This API as OpenAPI 3.1",
    allow: "anyone",
    answer: z.looseObject({ openapi: z.string() }),
    handle: async ({ ctx }) => {
      const { url } = ctx.settings.environment;
      document ??= describeApi(allRoutes(), url);
      return { ...document, servers: [{ url }] };
    },
  });
}
