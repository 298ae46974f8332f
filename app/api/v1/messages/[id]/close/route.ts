import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/views";
import { closeInput, closeMessage } from "@/lib/operations/review/act";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/close", {
  POST: route({
    summary: "Cancel a waiting message, or dismiss one in review",
    allow: ["send", "support"],
    body: closeInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => closeMessage(ctx, param("id"), body),
  }),
});
