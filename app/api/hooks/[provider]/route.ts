import { z } from "zod";
import { readBytes } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { receiveWebhook } from "@/lib/engine/reconcile/receive-webhook";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/hooks/{provider}", {
  POST: route({
    summary: "Receive a provider's webhook, checked by that provider's own scheme",
    allow: "anyone",
    answer: z.object({ events: z.int().describe("How many of its events were new.") }),
    handle: async ({ ctx, request, param }) =>
      receiveWebhook(ctx, param("provider"), { headers: request.headers, body: await readBytes(request) }),
  }),
});
