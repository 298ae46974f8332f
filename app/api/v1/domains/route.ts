import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { domainsQuery, domainsView, readDomains } from "@/lib/reports/domains";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/domains", {
  GET: route({
    summary: "Count what became of mail, by the recipient's domain",
    description: "`GET /messages` and bulk actions reach the rows behind a count with `domain`, `fate` and `since`.",
    example: { query: { window: "24h" } },
    allow: ["read"],
    query: domainsQuery,
    answer: domainsView,
    handle: ({ ctx, query }) => readDomains(ctx, query),
  }),
});
