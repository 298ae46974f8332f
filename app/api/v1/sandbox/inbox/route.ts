import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { inboxView, readInbox } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox", {
  GET: route({
    summary: "List the mail that reached the sandbox",
    allow: ["admin"],
    answer: inboxView,
    handle: async ({ ctx, runtime }) => readInbox(ctx, runtime.sandbox),
  }),
});
