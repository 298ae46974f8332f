import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { confirmToken } from "@/lib/intake/verifications/confirm";
import { verificationView } from "@/lib/ledger/messages/views";
import { section } from "@/lib/settings/fields";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/confirm", {
  POST: route({
    summary: "Confirm a token",
    description:
      "For an app whose own page takes the link, through `verification.linkUrl`. Call it on a button's POST and never on GET, since mail scanners open links.",
    example: { body: { token: "$TOKEN" } },
    refuses: ["not_found", "link_expired", "link_revoked"],
    allow: ["send"],
    perApp: true,
    body: section({ token: z.string().min(1).max(2000) }),
    answer: verificationView.extend({ email: z.string().describe("The address that was proved.") }),
    handle: ({ ctx, body }) => confirmToken(ctx, body.token),
  }),
});
