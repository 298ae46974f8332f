import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { emptyInbox, inboxFilter, inboxQuery, inboxView, readInbox } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox", {
  GET: route({
    summary: "List the mail that reached the sandbox, newest first",
    allow: ["admin"],
    query: inboxQuery,
    answer: inboxView,
    handle: ({ ctx, runtime, query }) => readInbox(ctx, runtime.sandbox, query),
  }),
  DELETE: route({
    summary: "Empty the sandbox's inbox",
    description: "With `to`, it takes only that address's mail. The ledger keeps its messages.",
    allow: ["admin"],
    query: inboxFilter,
    status: 204,
    handle: ({ ctx, runtime, query }) => emptyInbox(ctx, runtime.sandbox, query),
  }),
});
