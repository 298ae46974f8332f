import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { finishOidc } from "@/lib/access/oidc";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/auth/callback/oidc", {
  GET: route({
    summary: "Finish signing in through the OIDC issuer",
    allow: "anyone",
    status: 302,
    handle: ({ ctx, request }) => finishOidc(ctx, request),
  }),
});
