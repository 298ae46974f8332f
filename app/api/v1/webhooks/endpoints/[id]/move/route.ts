import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { moveBacklog } from "@/lib/engine/webhooks/replay";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints/{id}/move", {
  POST: route({
    summary: "Give the backlog of a removed endpoint to another",
    allow: ["operate"],
    body: z.strictObject({ to: z.string().describe("The id of an endpoint in the settings.") }),
    status: 202,
    answer: z.object({ moved: z.int() }),
    handle: ({ ctx, param, body }) => moveBacklog(ctx, param("id"), body.to),
  }),
});
