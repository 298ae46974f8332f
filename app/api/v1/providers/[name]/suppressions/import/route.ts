import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { importChoices, importView } from "@/lib/operations/suppressions/import";
import { importFromProvider } from "@/lib/operations/suppressions/import-provider";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/providers/{name}/suppressions/import", {
  POST: route({
    summary: "Copy a provider's own suppression list",
    allow: ["operate"],
    query: importChoices,
    answer: importView,
    handle: ({ ctx, param, query, request }) =>
      importFromProvider(ctx, param("name"), { ...query, signal: request.signal }),
  }),
});
