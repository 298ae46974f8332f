import { z } from "zod";
import {
  endpointView,
  getWebhook,
  listEndpoints,
  listWebhooks,
  webhookQuery,
  webhookView,
} from "@/lib/engine/webhooks/list";
import { replayEndpoint, replayWebhook } from "@/lib/engine/webhooks/replay";
import { pageOf } from "@/lib/ledger/page";
import { type Route, route } from "../_http/route";

export const webhookRoutes: Route[] = [
  route({
    method: "GET",
    path: "/webhooks",
    summary: "List outgoing webhooks, newest first",
    allow: ["read"],
    query: webhookQuery,
    answer: pageOf(webhookView),
    handle: ({ ctx, query }) => listWebhooks(ctx, query),
  }),
  route({
    method: "GET",
    path: "/webhooks/endpoints",
    summary: "List the endpoints in the settings, with their backlogs",
    allow: ["read"],
    answer: pageOf(endpointView),
    handle: async ({ ctx }) => ({ items: await listEndpoints(ctx), nextCursor: null }),
  }),
  route({
    method: "GET",
    path: "/webhooks/{id}",
    summary: "Read an outgoing webhook with its payload",
    allow: ["read"],
    answer: webhookView.extend({ payload: z.string().describe("As JSON text, with addresses masked.") }),
    handle: ({ ctx, param }) => getWebhook(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/webhooks/{id}/replay",
    summary: "Send a webhook again, under the same id",
    allow: ["operate"],
    status: 202,
    answer: webhookView,
    handle: ({ ctx, param }) => replayWebhook(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/webhooks/endpoints/{id}/replay",
    summary: "Send now everything that an endpoint has not taken",
    allow: ["operate"],
    status: 202,
    answer: z.object({ replayed: z.int() }),
    handle: ({ ctx, param }) => replayEndpoint(ctx, param("id")),
  }),
];
