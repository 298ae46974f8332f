import { route } from "@/app/api/_http/definition";
import { csvResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { AUDIT_COLUMNS, auditFilter, exportAudit } from "@/lib/operations/exports/audit";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/audit/export", {
  GET: route({
    summary: "Export the audit log's rows that match, with an audit row",
    description: `CSV, newest first: \`${AUDIT_COLUMNS.join(", ")}\`.`,
    allow: ["admin"],
    query: auditFilter,
    answerType: "text/csv",
    handle: async ({ ctx, query, headers }) => csvResponse(await exportAudit(ctx, query), "audit.csv", headers),
  }),
});
