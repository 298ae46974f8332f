import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { setCookies, signedIn } from "@/app/api/auth/cookies";
import { signOut } from "@/lib/access/sign-in";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/auth/sign-out", {
  POST: route({
    summary: "Sign out",
    allow: "anyone",
    answer: signedIn,
    handle: async (call) => {
      await setCookies(call, () => signOut(call.ctx, call.request.headers));
      return { signedIn: false };
    },
  }),
});
