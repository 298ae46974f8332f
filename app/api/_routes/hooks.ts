import { z } from "zod";
import { receiveWebhook } from "@/lib/engine/reconcile/receive-webhook";
import { readBytes } from "../_http/body";
import { type Route, route } from "../_http/route";

export const hookRoutes: Route[] = [
  route({
    method: "POST",
    path: "/api/hooks/{provider}",
    summary: "Receive a provider's webhook, checked by that provider's own scheme",
    allow: "anyone",
    answer: z.object({ events: z.int().describe("How many of its events were new.") }),
    handle: async ({ ctx, request, param }) =>
      receiveWebhook(ctx, param("provider"), { headers: request.headers, body: await readBytes(request) }),
  }),
];
