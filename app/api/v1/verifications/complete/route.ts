import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { accountInput, completeForAccount } from "@/lib/intake/verifications/complete-account";
import { verificationView } from "@/lib/ledger/messages/views";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/complete", {
  POST: route({
    summary: "Report that the app's own link was confirmed, by account",
    description:
      "For an app that does not keep the verification's id. It completes the account's latest verification, if that is for this address.",
    example: { body: { accountId: "account-8", email: "bob@example.com" } },
    refuses: ["not_found", "wrong_state"],
    allow: ["send"],
    perApp: true,
    body: accountInput,
    answer: verificationView,
    handle: ({ ctx, body }) => completeForAccount(ctx, body),
  }),
});
