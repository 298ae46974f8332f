import { checkHealth, healthView } from "@/lib/health/health";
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
];
