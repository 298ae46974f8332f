import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/views";
import { retryInput, retryMessage } from "@/lib/operations/review/act";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/retry", {
  POST: route({
    summary: "Retry a message",
    allow: ["support"],
    body: retryInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => retryMessage(ctx, param("id"), body),
  }),
});
