import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { SMALL_BODY, setCookies, signedIn } from "@/app/api/auth/cookies";
import { signIn, signInInput } from "@/lib/access/sign-in";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/auth/sign-in/email", {
  POST: route({
    summary: "Sign in with a password",
    allow: "anyone",
    body: signInInput,
    bodyLimit: SMALL_BODY,
    answer: signedIn,
    handle: async (call) => {
      await setCookies(call, () => signIn(call.ctx, call.body));
      return { signedIn: true };
    },
  }),
});
