import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { listWebhooks, webhookQuery, webhookView } from "@/lib/engine/webhooks/list";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks", {
  GET: route({
    summary: "List outgoing webhooks, newest first",
    allow: ["read"],
    query: webhookQuery,
    answer: pageOf(webhookView),
    handle: ({ ctx, query }) => listWebhooks(ctx, query),
  }),
});
