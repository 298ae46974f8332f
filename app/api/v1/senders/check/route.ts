import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { checkSendersNow } from "@/lib/operations/senders/check";
import { listSenders, sendersView } from "@/lib/operations/senders/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/senders/check", {
  POST: route({
    summary: "Check the sending domains now, at their providers and in DNS",
    description: "It sends no mail. It takes the longest unchecked first, and starts no more after 20 seconds.",
    allow: ["operate"],
    answer: sendersView,
    handle: async ({ ctx }) => {
      await checkSendersNow(ctx);
      return listSenders(ctx);
    },
  }),
});
