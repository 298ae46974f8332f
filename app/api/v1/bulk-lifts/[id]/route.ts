import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { bulkLiftProgress, bulkLiftProgressView } from "@/lib/operations/suppressions/bulk-lift-progress";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-lifts/{id}", {
  GET: route({
    summary: "Follow a bulk lift",
    allow: ["read", "operate"],
    answer: bulkLiftProgressView,
    handle: ({ ctx, param }) => bulkLiftProgress(ctx, param("id")),
  }),
});
