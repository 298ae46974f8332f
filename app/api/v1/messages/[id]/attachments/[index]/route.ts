import { route } from "@/app/api/_http/definition";
import { fileResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { readMessageFile } from "@/lib/operations/support/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/attachments/{index}", {
  GET: route({
    summary: "Download one of a readable message's files",
    description:
      "`index` is its place in the preview's `attachments`, from 0. Mail that is not readable is a 403. Each download is audited.",
    refuses: ["content_removed"],
    allow: ["read"],
    perApp: true,
    answerType: "application/octet-stream",
    handle: async ({ ctx, param, headers }) =>
      fileResponse(await readMessageFile(ctx, param("id"), param("index")), headers),
  }),
});
