import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { backlogView, readBacklog } from "@/lib/reports/backlog";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/backlog", {
  GET: route({
    summary: "See what waits on each stream, and when it will be clear",
    allow: ["read"],
    answer: backlogView,
    handle: ({ ctx }) => readBacklog(ctx),
  }),
});
