import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { moveBacklog, moveInput, moveView } from "@/lib/engine/webhooks/move";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/webhooks/endpoints/{id}/move", {
  POST: route({
    summary: "Give the backlog of a removed endpoint to another",
    description: "The other takes only the webhooks of its own app, events and streams.",
    allow: ["operate"],
    body: moveInput,
    status: 202,
    answer: moveView,
    handle: ({ ctx, param, body }) => moveBacklog(ctx, param("id"), body),
  }),
});
