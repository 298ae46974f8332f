import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { countMessages, countsQuery, countsView } from "@/lib/reports/counts";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/message-counts", {
  GET: route({
    summary: "Count the messages that match a filter, by state",
    allow: ["read"],
    perApp: true,
    query: countsQuery,
    answer: countsView,
    handle: ({ ctx, query }) => countMessages(ctx, query),
  }),
});
