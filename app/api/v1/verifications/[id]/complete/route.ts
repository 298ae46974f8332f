import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { completeVerification } from "@/lib/intake/verifications/confirm";
import { verificationView } from "@/lib/ledger/messages/views";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}/complete", {
  POST: route({
    summary: "Report that the app's own link was confirmed",
    description: "For a verification that was started with `link`.",
    example: {},
    refuses: ["wrong_state"],
    allow: ["send"],
    perApp: true,
    answer: verificationView,
    handle: ({ ctx, param }) => completeVerification(ctx, param("id")),
  }),
});
