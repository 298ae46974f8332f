import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { createMessage } from "@/lib/intake/messages/create";
import { messageInput } from "@/lib/intake/messages/input";
import { listMessages, messageQuery } from "@/lib/intake/messages/list";
import { pageOf } from "@/lib/ledger/page";
import { messageView } from "@/lib/ledger/views";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages", {
  POST: route({
    summary: "Send a message",
    allow: ["send"],
    idempotencyKey: "required",
    body: z.unknown(),
    accepts: messageInput,
    status: 202,
    answer: messageView,
    handle: async ({ ctx, request, body, headers }) => {
      const { message, replayed } = await createMessage(ctx, {
        key: request.headers.get("idempotency-key"),
        request: body,
      });
      if (replayed) headers.set("idempotent-replayed", "true");
      return message;
    },
  }),
  GET: route({
    summary: "List messages, newest first",
    allow: ["read"],
    query: messageQuery,
    answer: pageOf(messageView),
    handle: ({ ctx, query }) => listMessages(ctx, query),
  }),
});
