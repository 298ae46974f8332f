import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { bulkLiftView, liftChoices } from "@/lib/operations/suppressions/bulk-lift";
import { undoImport } from "@/lib/operations/suppressions/imports";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppression-imports/{id}/undo", {
  POST: route({
    summary: "Undo an import",
    description:
      "Takes back the causes that it added, and no others. No provider's list changes. An import that is still running stops. Follow the answer's `id` as a bulk lift.",
    allow: ["operate"],
    once: true,
    body: liftChoices,
    status: 202,
    answer: bulkLiftView,
    handle: ({ ctx, param, body }) => undoImport(ctx, param("id"), body),
  }),
});
