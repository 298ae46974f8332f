import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/messages/views";
import { actionInput, markSent } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/mark-sent", {
  POST: route({
    summary: "Record that a message in doubt was sent",
    description: "For an unknown outcome that you have found in the provider's own log. It becomes `accepted`.",
    refuses: ["wrong_state"],
    allow: MESSAGE_ACTIONS.mark_sent,
    perApp: true,
    once: true,
    body: actionInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => markSent(ctx, param("id"), body),
  }),
});
