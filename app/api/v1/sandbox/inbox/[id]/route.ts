import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { inboxMailView, readInboxMail } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox/{id}", {
  GET: route({
    summary: "Read a mail in the sandbox",
    description:
      "While no real provider is set, every mail is shown whole. Beside one, it is shown as its message's preview is.",
    allow: ["admin"],
    answer: inboxMailView,
    handle: ({ ctx, runtime, param }) => readInboxMail(ctx, runtime.sandbox, param("id")),
  }),
});
