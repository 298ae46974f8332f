import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { markReplay } from "@/app/api/v1/verifications/replay";
import { resendInput, resendVerification } from "@/lib/intake/verifications/resend";
import { verificationView } from "@/lib/ledger/messages/views";
import { ACTS_ON_VERIFICATIONS } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}/resend", {
  POST: route({
    summary: "Send a new link, or ask the app for one of its own",
    description: "Earlier links work until they expire, or one is confirmed.",
    example: {},
    refuses: ["wrong_state", "resend_cooldown", "mailbox_cap"],
    allow: ACTS_ON_VERIFICATIONS,
    perApp: true,
    body: resendInput,
    idempotencyKey: "optional",
    status: 202,
    answer: verificationView,
    handle: async ({ ctx, request, param, body, headers }) =>
      markReplay(
        await resendVerification(ctx, param("id"), request.headers.get("idempotency-key"), body?.version),
        headers,
      ),
  }),
});
