import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { SMALL_BODY, setCookies, signedIn } from "@/app/api/auth/cookies";
import { completeSetup, setupInput } from "@/lib/access/setup";
import { signIn } from "@/lib/access/sign-in";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/auth/setup", {
  POST: route({
    summary: "Choose a password with a one-time link, and sign in",
    allow: "anyone",
    body: setupInput,
    bodyLimit: SMALL_BODY,
    answer: signedIn,
    handle: async (call) => {
      const { ctx, body } = call;
      const password = ctx.settings.oidc?.only ? undefined : body.password;
      await setCookies(call, async () => {
        const user = await completeSetup(ctx, body);
        return password ? signIn(ctx, { email: ctx.vault.open(user.address), password }) : [];
      });
      return { signedIn: password !== undefined };
    },
  }),
});
