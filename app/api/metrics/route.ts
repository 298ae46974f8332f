import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { RULES } from "@/lib/operations/alerts/rules";
import { METRICS_TYPE, renderMetrics } from "@/lib/reports/metrics";
import { loopNames } from "@/lib/runtime/passes";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/metrics", {
  GET: route({
    summary: "Read the metrics, in Prometheus's text format",
    allow: ["read"],
    answerType: "text/plain",
    handle: async ({ ctx, headers }) => {
      headers.set("content-type", METRICS_TYPE);
      return new Response(await renderMetrics(ctx, loopNames(ctx.settings), RULES), { headers });
    },
  }),
});
