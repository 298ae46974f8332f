import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { webhookView } from "@/lib/engine/webhooks/list";
import { replayWebhook } from "@/lib/engine/webhooks/replay";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/{id}/replay", {
  POST: route({
    summary: "Send a webhook again, under the same id",
    allow: ["operate"],
    status: 202,
    answer: webhookView,
    handle: ({ ctx, param }) => replayWebhook(ctx, param("id")),
  }),
});
