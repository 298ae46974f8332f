import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { rejectInput, rejectVerification } from "@/lib/intake/verifications/reject";
import { verificationView } from "@/lib/ledger/messages/views";
import { ACTS_ON_VERIFICATIONS } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}/reject", {
  POST: route({
    summary: "Reject a verification for good",
    description: "Its links stop working, and its waiting mail is cancelled.",
    example: { body: { reason: "The account was deleted" } },
    refuses: ["wrong_state"],
    allow: ACTS_ON_VERIFICATIONS,
    perApp: true,
    once: true,
    body: rejectInput,
    answer: verificationView,
    handle: ({ ctx, param, body }) => rejectVerification(ctx, param("id"), body),
  }),
});
