import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getVerificationWithActions, verificationWithActionsView } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}", {
  GET: route({
    summary: "Read a verification",
    allow: ["send", "read"],
    answer: verificationWithActionsView,
    handle: ({ ctx, param }) => getVerificationWithActions(ctx, param("id")),
  }),
});
