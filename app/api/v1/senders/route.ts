import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { listSenders, sendersView } from "@/lib/operations/senders/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/senders", {
  GET: route({
    summary: "List the sending domains, with their latest checks and their bounce and complaint rates",
    description:
      "It has each domain in the settings or in the last seven days' mail, and asks no provider and no DNS server.",
    allow: ["read"],
    answer: sendersView,
    handle: ({ ctx }) => listSenders(ctx),
  }),
});
