import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { caseView, listStuck, stuckQuery } from "@/lib/operations/support/stuck";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/stuck-verifications", {
  GET: route({
    summary: "List the verifications that are stuck at one stage, oldest first",
    allow: ["read"],
    query: stuckQuery,
    answer: pageOf(caseView),
    handle: ({ ctx, query }) => listStuck(ctx, query),
  }),
});
