import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/messages/views";
import { actionInput, closeMessage } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/close", {
  POST: route({
    summary: "Cancel a waiting message, or dismiss one in review",
    description: "Nothing more is sent. The record and its key stay, and a person can reopen it.",
    example: { body: { note: "The order was cancelled." } },
    refuses: ["wrong_state"],
    allow: MESSAGE_ACTIONS.close,
    perApp: true,
    once: true,
    body: actionInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => closeMessage(ctx, param("id"), body),
  }),
});
