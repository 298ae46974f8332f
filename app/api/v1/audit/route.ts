import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { auditQuery, listAudit } from "@/lib/access/audit-log";
import { pageOf } from "@/lib/ledger/page";
import { namedAuditView, nameSubjects } from "@/lib/operations/audit/subjects";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/audit", {
  GET: route({
    summary: "List who did what, newest first",
    example: { query: { action: "suppression." } },
    allow: ["read"],
    query: auditQuery,
    answer: pageOf(namedAuditView),
    handle: async ({ ctx, query }) => {
      const page = await listAudit(ctx, query);
      return { ...page, items: await nameSubjects(ctx, page.items) };
    },
  }),
});
