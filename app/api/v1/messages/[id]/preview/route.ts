import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { mailView } from "@/lib/operations/support/hide-secrets";
import { previewMessage } from "@/lib/operations/support/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/preview", {
  GET: route({
    summary: "Read a message's content, with links and codes hidden",
    allow: ["read"],
    perApp: true,
    answer: mailView,
    handle: ({ ctx, param }) => previewMessage(ctx, param("id")),
  }),
});
