import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { revokeKey } from "@/lib/access/api-keys";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api-keys/{id}", {
  DELETE: route({
    summary: "Revoke an API key",
    allow: ["admin"],
    status: 204,
    handle: ({ ctx, param }) => revokeKey(ctx, param("id")),
  }),
});
