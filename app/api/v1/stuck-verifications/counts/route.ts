import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { appQuery } from "@/lib/ledger/apps";
import { countStuck, stageCountsView } from "@/lib/operations/support/stuck";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/stuck-verifications/counts", {
  GET: route({
    summary: "Count the stuck verifications, by stage",
    allow: ["read"],
    query: appQuery,
    answer: stageCountsView,
    handle: ({ ctx, query }) => countStuck(ctx, query.app),
  }),
});
