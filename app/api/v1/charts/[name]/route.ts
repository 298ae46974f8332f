import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { CHART_NAMES, chartView, readChart } from "@/lib/reports/charts";
import { windowQuery } from "@/lib/reports/window";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/charts/{name}", {
  GET: route({
    summary: `Read a chart over a window: ${CHART_NAMES.join(", ")}`,
    description: "The percentiles of `link-wait` may be up to 5% too high. Every other number is exact.",
    allow: ["read"],
    query: windowQuery,
    answer: chartView,
    handle: ({ ctx, param, query }) => readChart(ctx, param("name"), query.window),
  }),
});
