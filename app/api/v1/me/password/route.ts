import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { SMALL_BODY } from "@/app/api/auth/cookies";
import { changePassword, passwordChangeInput } from "@/lib/access/sign-in";
import { PERMISSIONS } from "@/lib/ledger/actor";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/me/password", {
  POST: route({
    summary: "Change your own password",
    description: "For a signed-in user, not a key. Their other sessions end.",
    refuses: ["too_many_attempts", "wrong_state"],
    allow: PERMISSIONS,
    body: passwordChangeInput,
    bodyLimit: SMALL_BODY,
    status: 204,
    handle: ({ ctx, request, body }) => changePassword(ctx, request.headers, body),
  }),
});
