import { MEGABYTE, readBytes } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { importView } from "@/lib/operations/suppressions/import";
import { importFile, importQuery } from "@/lib/operations/suppressions/import-file";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/import", {
  POST: route({
    summary: "Import a list: the body is the bytes of a CSV, JSON or JSON Lines file, 100 MB at most",
    allow: ["operate"],
    description:
      "It answers when the whole file is in, and stops if the request is given up. `GET /suppression-imports` shows its progress.",
    refuses: ["ambiguous_columns", "unknown_reasons"],
    query: importQuery,
    takesFile: true,
    answer: importView,
    handle: async ({ ctx, request, query }) =>
      importFile(ctx, await readBytes(request, 100 * MEGABYTE), query, request.signal),
  }),
});
