import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { removalQuery, removeUser } from "@/lib/access/remove-user";
import { roleInput, setRole, userView } from "@/lib/access/users";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/users/{id}", {
  PATCH: route({
    summary: "Change a user's role",
    allow: ["admin"],
    body: z.strictObject({ role: roleInput }),
    answer: userView,
    handle: ({ ctx, param, body }) => setRole(ctx, param("id"), body.role),
  }),
  DELETE: route({
    summary: "Remove a user and end their sessions",
    description:
      "It revokes their unused invitations, and their keys with more than `send`. `GET /users/{id}/grants` lists them.",
    allow: ["admin"],
    query: removalQuery,
    status: 204,
    handle: async ({ ctx, param, query }) => void (await removeUser(ctx, param("id"), query)),
  }),
});
