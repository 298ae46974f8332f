import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getVerification } from "@/lib/intake/verifications/get";
import { verificationView } from "@/lib/ledger/views";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}", {
  GET: route({
    summary: "Read a verification",
    allow: ["send", "read"],
    answer: verificationView,
    handle: ({ ctx, param }) => getVerification(ctx, param("id")),
  }),
});
