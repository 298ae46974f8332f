import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { auditQuery, auditView, listAudit } from "@/lib/access/audit-log";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/audit", {
  GET: route({
    summary: "List who did what, newest first",
    allow: ["read"],
    query: auditQuery,
    answer: pageOf(auditView),
    handle: ({ ctx, query }) => listAudit(ctx, query),
  }),
});
