import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { markReplay } from "@/app/api/v1/verifications/replay";
import { createVerification, verificationInput } from "@/lib/intake/verifications/create";
import { listVerifications, verificationQuery } from "@/lib/intake/verifications/get";
import { verificationView } from "@/lib/ledger/messages/views";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications", {
  POST: route({
    summary: "Start verifying an account's address",
    description:
      "Mails a link, which the person confirms on Sendledger's page. An account has one live verification: the same account and address again returns it and sends nothing, and another address revokes it.\n\nIf your auth library makes its own link, pass it as `link` and call `complete` once the library has checked it.",
    example: { body: { accountId: "account-1", email: "ann@example.com" } },
    refuses: ["invalid_address", "mailbox_cap", "resend_cooldown"],
    allow: ["send"],
    perApp: true,
    idempotencyKey: "optional",
    body: z.unknown(),
    accepts: verificationInput,
    status: 202,
    answer: verificationView,
    handle: async ({ ctx, request, body, headers }) =>
      markReplay(await createVerification(ctx, body, request.headers.get("idempotency-key")), headers),
  }),
  GET: route({
    summary: "List verifications, newest first",
    allow: ["read"],
    perApp: true,
    query: verificationQuery,
    answer: pageOf(verificationView),
    handle: ({ ctx, query }) => listVerifications(ctx, query),
  }),
});
