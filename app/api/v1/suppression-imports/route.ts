import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf, pageQuery } from "@/lib/ledger/page";
import { importRecordView, listImports } from "@/lib/operations/suppressions/imports";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppression-imports", {
  GET: route({
    summary: "List imports of suppressions, newest first",
    description: "One that is running shows how far it has come.",
    allow: ["read", "operate"],
    query: pageQuery,
    answer: pageOf(importRecordView),
    handle: ({ ctx, query }) => listImports(ctx, query),
  }),
});
