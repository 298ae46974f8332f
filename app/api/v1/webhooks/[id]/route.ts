import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getWebhook, webhookDetailView } from "@/lib/engine/webhooks/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/{id}", {
  GET: route({
    summary: "Read an outgoing webhook with its payload and its attempts",
    allow: ["read"],
    answer: webhookDetailView,
    handle: ({ ctx, param }) => getWebhook(ctx, param("id")),
  }),
});
