import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { appQuery } from "@/lib/ledger/apps";
import { queuesView, readQueues } from "@/lib/reports/queues";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/review-queues", {
  GET: route({
    summary: "Count the messages in review, by reason",
    allow: ["read"],
    query: appQuery,
    answer: queuesView,
    handle: ({ ctx, query }) => readQueues(ctx, query.app),
  }),
});
