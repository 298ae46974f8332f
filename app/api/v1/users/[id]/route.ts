import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { removeUser, roleInput, setRole, userView } from "@/lib/access/users";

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
    allow: ["admin"],
    status: 204,
    handle: ({ ctx, param }) => removeUser(ctx, param("id")),
  }),
});
