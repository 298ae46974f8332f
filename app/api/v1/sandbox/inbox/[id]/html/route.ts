import { route } from "@/app/api/_http/definition";
import { frameQuery, frameResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { framedHtml } from "@/lib/operations/support/mail-html";
import { openInboxMail } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox/{id}/html", {
  GET: route({
    summary: "Draw the HTML of a mail in the sandbox, for the dashboard's frame",
    allow: ["admin"],
    query: frameQuery,
    answerType: "text/html",
    handle: async ({ ctx, runtime, param, query, headers }) =>
      frameResponse(framedHtml(await openInboxMail(ctx, runtime.sandbox, param("id"))), query, headers),
  }),
});
