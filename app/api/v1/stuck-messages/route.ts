import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { listStuckMail, stuckMailQuery, stuckMailView } from "@/lib/operations/support/stuck-mail";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/stuck-messages", {
  GET: route({
    summary: "List the sign-in mail that has not gone out, oldest first",
    allow: ["read"],
    query: stuckMailQuery,
    answer: pageOf(stuckMailView),
    handle: ({ ctx, query }) => listStuckMail(ctx, query),
  }),
});
