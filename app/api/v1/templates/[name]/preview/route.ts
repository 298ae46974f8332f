import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { previewInput, previewTemplate, previewView } from "@/lib/intake/templates/preview";
import { appQuery, asApp } from "@/lib/ledger/apps";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/templates/{name}/preview", {
  POST: route({
    summary: "Render a template with the given data, and send nothing",
    allow: ["read"],
    query: appQuery,
    body: previewInput,
    answer: previewView,
    handle: async ({ ctx, param, query, body }) => previewTemplate(asApp(ctx, query.app), param("name"), body),
  }),
});
