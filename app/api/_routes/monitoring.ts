import { checkHealth, healthView } from "@/lib/reports/health";
import { METRICS_TYPE, renderMetrics } from "@/lib/reports/metrics";
import { loopNames } from "@/lib/runtime/passes";
import { type Route, route } from "../_http/route";

export const monitoringRoutes: Route[] = [
  route({
    method: "GET",
    path: "/api/health",
    summary: "Check the database, and read the age of each loop's last pass",
    allow: "anyone",
    answer: healthView,
    handle: ({ ctx }) => checkHealth(ctx, loopNames(ctx.settings)),
  }),
  route({
    method: "GET",
    path: "/api/metrics",
    summary: "Read the metrics, in Prometheus's text format",
    allow: ["read"],
    answerType: "text/plain",
    handle: async ({ ctx, headers }) => {
      headers.set("content-type", METRICS_TYPE);
      return new Response(await renderMetrics(ctx, loopNames(ctx.settings)), { headers });
    },
  }),
];
