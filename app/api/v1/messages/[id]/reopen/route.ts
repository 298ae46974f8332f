import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/messages/views";
import { actionInput, reopenMessage } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/reopen", {
  POST: route({
    summary: "Reopen a message that a person closed",
    description: "It returns to review. Nothing is sent until it is retried.",
    refuses: ["wrong_state"],
    allow: MESSAGE_ACTIONS.reopen,
    perApp: true,
    once: true,
    body: actionInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => reopenMessage(ctx, param("id"), body),
  }),
});
