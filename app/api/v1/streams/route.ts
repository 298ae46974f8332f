import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { readStreams, streamsView } from "@/lib/reports/streams";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/streams", {
  GET: route({
    summary: "List the streams and templates, with what waits and what is paused",
    allow: ["read"],
    answer: streamsView,
    handle: ({ ctx }) => readStreams(ctx),
  }),
});
