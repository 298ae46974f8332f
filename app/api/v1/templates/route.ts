import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { checkedTemplateView, checkTemplates } from "@/lib/intake/templates/check";
import { appQuery, asApp } from "@/lib/ledger/apps";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/templates", {
  GET: route({
    summary: "List the templates, each checked and rendered with its sample data",
    allow: ["read"],
    query: appQuery,
    answer: pageOf(checkedTemplateView),
    handle: async ({ ctx, query }) => ({
      items: checkTemplates(asApp(ctx, query.app).settings, ctx.clock.now()),
      nextCursor: null,
    }),
  }),
});
