import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { dropBacklog } from "@/lib/engine/webhooks/replay";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints/{id}/drop", {
  POST: route({
    summary: "Remove everything that an endpoint has not taken",
    allow: ["operate"],
    answer: z.object({ dropped: z.int() }),
    handle: ({ ctx, param }) => dropBacklog(ctx, param("id")),
  }),
});
