import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { endpointView, listEndpoints } from "@/lib/engine/webhooks/list";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints", {
  GET: route({
    summary: "List the endpoints in the settings, with their backlogs",
    allow: ["read"],
    answer: pageOf(endpointView),
    handle: async ({ ctx }) => ({ items: await listEndpoints(ctx), nextCursor: null }),
  }),
});
