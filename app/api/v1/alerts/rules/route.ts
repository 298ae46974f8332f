import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { listRules, ruleView } from "@/lib/operations/alerts/silence";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts/rules", {
  GET: route({
    summary: "List the alert rules, with their silences",
    allow: ["read"],
    answer: pageOf(ruleView),
    handle: async ({ ctx }) => ({ items: await listRules(ctx), nextCursor: null }),
  }),
});
