import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { previewInput, previewTemplate, previewView } from "@/lib/intake/templates/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/templates/{name}/preview", {
  POST: route({
    summary: "Render a template with the given data, and send nothing",
    allow: ["read"],
    body: previewInput,
    answer: previewView,
    handle: async ({ ctx, param, body }) => previewTemplate(ctx, param("name"), body),
  }),
});
