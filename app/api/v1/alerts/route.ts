import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { alertQuery, alertView, listAlerts } from "@/lib/operations/alerts/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts", {
  GET: route({
    summary: "List alerts, newest first",
    allow: ["read"],
    query: alertQuery,
    answer: pageOf(alertView),
    handle: ({ ctx, query }) => listAlerts(ctx, query),
  }),
});
