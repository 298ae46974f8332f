import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { textInput } from "@/lib/base/parse";
import { leaveNote } from "@/lib/operations/support/person";
import { section } from "@/lib/settings/fields";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/people/{id}/notes", {
  POST: route({
    summary: "Leave a note on a recipient",
    allow: ["support"],
    once: true,
    body: section({ note: textInput(2000).trim().min(1) }),
    status: 204,
    handle: ({ ctx, param, body }) => leaveNote(ctx, param("id"), body.note),
  }),
});
