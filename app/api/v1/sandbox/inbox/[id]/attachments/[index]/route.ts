import { route } from "@/app/api/_http/definition";
import { fileResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { fileOf } from "@/lib/operations/support/mail-view";
import { openInboxMail } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox/{id}/attachments/{index}", {
  GET: route({
    summary: "Download a file of a mail in the sandbox",
    allow: ["admin"],
    answerType: "application/octet-stream",
    handle: async ({ ctx, runtime, param, headers }) =>
      fileResponse(fileOf(await openInboxMail(ctx, runtime.sandbox, param("id")), param("index")), headers),
  }),
});
