import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { checkHealth, healthView } from "@/lib/reports/health";
import { loopNames } from "@/lib/runtime/passes";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/health", {
  GET: route({
    summary: "Check the database, and read the age of each loop's last pass",
    allow: "anyone",
    answer: healthView,
    handle: ({ ctx, runtime }) => checkHealth(ctx, loopNames(ctx.settings), runtime.refusedWrites),
  }),
});
