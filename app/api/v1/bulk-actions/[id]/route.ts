import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { bulkActionView, getBulkAction } from "@/lib/operations/review/bulk";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-actions/{id}", {
  GET: route({
    summary: "Read a bulk action's progress",
    allow: ["read", "operate"],
    answer: bulkActionView,
    handle: ({ ctx, param }) => getBulkAction(ctx, param("id")),
  }),
});
