import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { issueSetupLink, setupUrlView } from "@/lib/access/setup";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/users/{id}/setup-link", {
  POST: route({
    summary: "Make a link with which a user chooses a new password",
    allow: ["admin"],
    answer: z.object({ setupUrl: setupUrlView }),
    handle: async ({ ctx, param }) => ({ setupUrl: await issueSetupLink(ctx, param("id")) }),
  }),
});
