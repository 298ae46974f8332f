import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { suppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { addSuppression, newSuppressionInput } from "@/lib/operations/suppressions/add";
import { listSuppressions, suppressionQuery } from "@/lib/operations/suppressions/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions", {
  GET: route({
    summary: "List suppressions, newest first",
    allow: ["read"],
    query: suppressionQuery,
    answer: pageOf(suppressionView),
    handle: ({ ctx, query }) => listSuppressions(ctx, query),
  }),
  POST: route({
    summary: "Suppress an address",
    allow: ["support"],
    body: newSuppressionInput,
    status: 201,
    answer: suppressionView,
    handle: ({ ctx, body }) => addSuppression(ctx, body),
  }),
});
