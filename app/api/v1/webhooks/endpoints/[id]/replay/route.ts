import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { replayEndpoint } from "@/lib/engine/webhooks/replay";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints/{id}/replay", {
  POST: route({
    summary: "Send now everything that an endpoint has not taken",
    allow: ["operate"],
    status: 202,
    answer: z.object({ replayed: z.int() }),
    handle: ({ ctx, param }) => replayEndpoint(ctx, param("id")),
  }),
});
