import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getVerificationWithActions, verificationWithActionsView } from "@/lib/operations/support/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}", {
  GET: route({
    summary: "Read a verification",
    description:
      "`pending`: the link is on its way or unclicked. `verified`: it was confirmed. `rejected`: the mail cannot arrive, so ask for another address. `expired`: offer to start again. `revoked`: the account gave another address.",
    example: {},
    allow: ["send", "read"],
    perApp: true,
    answer: verificationWithActionsView,
    handle: ({ ctx, param }) => getVerificationWithActions(ctx, param("id")),
  }),
});
