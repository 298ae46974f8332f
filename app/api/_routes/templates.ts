import { checkedTemplateView, checkTemplates } from "@/lib/intake/templates/check";
import { pageOf } from "@/lib/ledger/page";
import { type Route, route } from "../_http/route";

export const templateRoutes: Route[] = [
  route({
    method: "GET",
    path: "/templates",
    summary: "List the templates, each checked and rendered with its sample data",
    allow: ["read"],
    answer: pageOf(checkedTemplateView),
    handle: async ({ ctx }) => ({ items: checkTemplates(ctx.settings, ctx.clock.now()), nextCursor: null }),
  }),
];
