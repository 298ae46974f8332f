import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getWebhook, webhookView } from "@/lib/engine/webhooks/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/{id}", {
  GET: route({
    summary: "Read an outgoing webhook with its payload",
    allow: ["read"],
    answer: webhookView.extend({ payload: z.string().describe("As JSON text, with addresses masked.") }),
    handle: ({ ctx, param }) => getWebhook(ctx, param("id")),
  }),
});
