import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { bulkActionView, cancelBulkAction } from "@/lib/operations/review/bulk";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-actions/{id}/cancel", {
  POST: route({
    summary: "Stop a running bulk action",
    description: "What it has done stays done. The rest is counted in `skippedBy.cancelled`.",
    refuses: ["wrong_state"],
    allow: ["operate"],
    answer: bulkActionView,
    handle: ({ ctx, param }) => cancelBulkAction(ctx, param("id")),
  }),
});
