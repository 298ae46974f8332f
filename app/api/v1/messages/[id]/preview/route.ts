import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { mailView } from "@/lib/operations/support/mail-view";
import { previewMessage } from "@/lib/operations/support/preview";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}/preview", {
  GET: route({
    summary: "Read a message's content, or its outline",
    description:
      "Mail on a `readable` stream is given as it was sent, with the addresses in its headers masked and Sendledger's unsubscribe link hidden. Of other mail, `subject` is empty, and `html`, `text` and each `filename` are null. Each reading is audited.",
    refuses: ["content_removed"],
    allow: ["read"],
    perApp: true,
    answer: mailView,
    handle: ({ ctx, param }) => previewMessage(ctx, param("id")),
  }),
});
