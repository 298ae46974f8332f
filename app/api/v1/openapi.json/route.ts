import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { guideTo } from "@/app/api/_http/guide";
import { handlersAt, routesIn } from "@/app/api/_http/handlers";
import { describeApi, type OpenApi } from "@/app/api/_http/openapi";
import { routeFiles } from "@/app/api/route-files";
import type { Settings } from "@/lib/settings/settings";

/** It takes long to make and needs no key, so it is made again only when the settings or the templates have changed. */
const documents = new WeakMap<Settings, { guide: string; document: OpenApi }>();

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/openapi.json", {
  GET: route({
    summary: "This API as OpenAPI 3.1",
    allow: "anyone",
    answer: z.looseObject({ openapi: z.string() }),
    handle: async ({ ctx }) => {
      const { settings } = ctx;
      const guide = JSON.stringify(guideTo(settings));
      const made = documents.get(settings);
      const document = made?.guide === guide ? made.document : describeApi(routesIn(await routeFiles()), settings);
      documents.set(settings, { guide, document });
      return { ...document };
    },
  }),
});
