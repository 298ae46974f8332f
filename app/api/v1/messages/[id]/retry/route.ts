import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageView } from "@/lib/ledger/messages/views";
import { retryInput, retryMessage } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/retry", {
  POST: route({
    summary: "Retry a message",
    description:
      "Queues it again with a new budget. A refusal that one more field would lift names that field in `field`.",
    example: { key: "ticket-7-retry", body: { note: "The sender is verified now." } },
    refuses: ["wrong_state", "duplicate_risk", "suppressed", "expired", "content_removed"],
    allow: MESSAGE_ACTIONS.retry,
    perApp: true,
    once: true,
    body: retryInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => retryMessage(ctx, param("id"), body),
  }),
});
