import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getMessageWithActions, messageWithActionsView } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}", {
  GET: route({
    summary: "Read a message with its attempts and events",
    allow: ["send", "read"],
    answer: messageWithActionsView,
    handle: ({ ctx, param }) => getMessageWithActions(ctx, param("id")),
  }),
});
