import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { duplicatesQuery, duplicateView, listDuplicates } from "@/lib/reports/duplicates";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/duplicates", {
  GET: route({
    summary: "List replays, conflicts, suspected or possible duplicates, newest first",
    allow: ["read"],
    query: duplicatesQuery,
    answer: pageOf(duplicateView),
    handle: ({ ctx, query }) => listDuplicates(ctx, query),
  }),
});
