import { route } from "@/app/api/_http/definition";
import { csvResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { exportSuppressions } from "@/lib/operations/suppressions/export";
import { listFilter } from "@/lib/operations/suppressions/filter";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/export", {
  GET: route({
    summary: "Export the suppressions that match, with full addresses, with an audit row",
    allow: ["admin"],
    query: listFilter,
    answerType: "text/csv",
    handle: async ({ ctx, query, headers }) =>
      csvResponse(await exportSuppressions(ctx, query), "suppressions.csv", headers),
  }),
});
