import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getTimeline, timelineView } from "@/lib/operations/support/timeline";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/timeline", {
  GET: route({
    summary: "Read a message with its budget and what people did about it",
    allow: ["read"],
    perApp: true,
    answer: timelineView,
    handle: ({ ctx, param }) => getTimeline(ctx, param("id")),
  }),
});
