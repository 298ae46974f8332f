import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { grantsOf, grantsView } from "@/lib/access/remove-user";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/users/{id}/grants", {
  GET: route({
    summary: "List the keys and invitations that a user made, and that still work",
    description: "What one of their keys made counts as theirs.",
    allow: ["admin"],
    answer: grantsView,
    handle: ({ ctx, param }) => grantsOf(ctx, param("id")),
  }),
});
