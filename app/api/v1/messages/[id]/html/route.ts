import { route } from "@/app/api/_http/definition";
import { frameQuery, frameResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { readMessageHtml } from "@/lib/operations/support/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/html", {
  GET: route({
    summary: "Draw a readable message's HTML, for the dashboard's frame",
    allow: ["read"],
    perApp: true,
    query: frameQuery,
    answerType: "text/html",
    handle: async ({ ctx, param, query, headers }) =>
      frameResponse(await readMessageHtml(ctx, param("id")), query, headers),
  }),
});
