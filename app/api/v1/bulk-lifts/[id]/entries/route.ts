import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf, pageQuery } from "@/lib/ledger/page";
import { suppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { listLiftedBy } from "@/lib/operations/suppressions/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-lifts/{id}/entries", {
  GET: route({
    summary: "List the entries that a bulk lift took",
    allow: ["read", "operate"],
    query: pageQuery,
    answer: pageOf(suppressionView),
    handle: ({ ctx, param, query }) => listLiftedBy(ctx, param("id"), query),
  }),
});
