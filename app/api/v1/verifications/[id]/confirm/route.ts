import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { confirmCode } from "@/lib/intake/verifications/confirm-code";
import { verificationView } from "@/lib/ledger/messages/views";
import { section } from "@/lib/settings/fields";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}/confirm", {
  POST: route({
    summary: "Confirm a code",
    description:
      "For a verification with `method: code`. A code has five wrong tries, and a mailbox twenty in a day, after which only links work.",
    refuses: ["wrong_code", "code_locked", "link_expired", "link_revoked"],
    allow: ["send"],
    perApp: true,
    body: section({
      code: z.string().min(1).max(100).describe("As the person typed it. Spaces and dashes are ignored."),
    }),
    answer: verificationView.extend({ email: z.string().describe("The address that was proved.") }),
    handle: ({ ctx, param, body }) => confirmCode(ctx, param("id"), body.code),
  }),
});
