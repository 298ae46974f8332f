import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { endpointsView, listEndpoints } from "@/lib/engine/webhooks/endpoints";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints", {
  GET: route({
    summary: "List the endpoints in the settings, with their backlogs",
    allow: ["read"],
    answer: endpointsView,
    handle: ({ ctx }) => listEndpoints(ctx),
  }),
});
