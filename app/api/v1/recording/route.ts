import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { recordingQuery, recordReplies } from "@/lib/trials/evaluation/record";
import { recordingView } from "@/lib/trials/evaluation/recording";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/recording", {
  GET: route({
    summary: "Export redacted replies for `sendledger evaluate --recorded`",
    allow: ["read"],
    query: recordingQuery,
    answer: recordingView,
    handle: ({ ctx, query }) => recordReplies(ctx, query),
  }),
});
