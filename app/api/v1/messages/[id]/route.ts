import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getMessageWithActions, messageWithActionsView } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}", {
  GET: route({
    summary: "Read a message with its attempts and events",
    description:
      "`pending_delivery`, `sending` and `unconfirmed` are on their way. `accepted` means that the provider has it, and `delivered` that the recipient's server has. `undeliverable`, `needs_review` and `closed` have a `reason`.",
    example: {},
    allow: ["send", "read"],
    perApp: true,
    answer: messageWithActionsView,
    handle: ({ ctx, param }) => getMessageWithActions(ctx, param("id")),
  }),
});
