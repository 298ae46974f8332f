import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { SMALL_BODY } from "@/app/api/auth/cookies";
import { startOidc } from "@/lib/access/oidc";
import { nextPath, refuseCrossOrigin } from "@/lib/access/origins";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/auth/sign-in/oidc", {
  POST: route({
    summary: "Start signing in through the OIDC issuer",
    allow: "anyone",
    body: z.object({ next: z.string().max(2000).optional().describe("The dashboard page to come back to.") }),
    bodyLimit: SMALL_BODY,
    answer: z.object({ url: z.url().describe("Where to send the browser.") }),
    handle: async ({ ctx, body, request, headers }) => {
      refuseCrossOrigin(ctx.settings.environment, request);
      const { url, cookies } = await startOidc(ctx, nextPath(body.next));
      for (const cookie of cookies) headers.append("set-cookie", cookie);
      return { url };
    },
  }),
});
