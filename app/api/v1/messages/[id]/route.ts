import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getMessageDetail, messageDetailView } from "@/lib/intake/messages/get";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/{id}", {
  GET: route({
    summary: "Read a message with its attempts and events",
    allow: ["send", "read"],
    answer: messageDetailView,
    handle: ({ ctx, param }) => getMessageDetail(ctx, param("id")),
  }),
});
