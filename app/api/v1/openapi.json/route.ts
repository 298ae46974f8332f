import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt, routesIn } from "@/app/api/_http/handlers";
import { describeApi, type OpenApi } from "@/app/api/_http/openapi";
import { routeFiles } from "@/app/api/route-files";

let document: OpenApi | undefined;

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/openapi.json", {
  GET: route({
    summary: "This API as OpenAPI 3.1",
    allow: "anyone",
    answer: z.looseObject({ openapi: z.string() }),
    handle: async ({ ctx }) => {
      const { url } = ctx.settings.environment;
      document ??= describeApi(routesIn(await routeFiles()), url);
      return { ...document, servers: [{ url }] };
    },
  }),
});
