import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { listObserved, observedQuery, observedView } from "@/lib/reports/canaries";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/observed-suppressions", {
  GET: route({
    summary: "List what streams under `suppression: observe` would have suppressed",
    allow: ["read"],
    query: observedQuery,
    answer: pageOf(observedView),
    handle: ({ ctx, query }) => listObserved(ctx, query),
  }),
});
