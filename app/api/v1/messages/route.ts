import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { flagInput } from "@/lib/base/parse";
import { sendingAs } from "@/lib/intake/caller";
import { createMessage } from "@/lib/intake/messages/create";
import { messageInput } from "@/lib/intake/messages/input";
import { listMessages, messageQuery } from "@/lib/intake/messages/list";
import { appQuery } from "@/lib/ledger/apps";
import { withSubjects } from "@/lib/ledger/messages/readable";
import { listedMessageView, messageView } from "@/lib/ledger/messages/views";
import { pageOf } from "@/lib/ledger/page";
import { offerView, withOffers } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages", {
  POST: route({
    summary: "Send a message",
    description: `Stores the message, and answers once it is committed. It is then sent, and retried, without the app. Give either \`template\` with \`data\`, or \`subject\` with \`html\`, \`text\` or both.

Make the Idempotency-Key from what the mail is about, such as an order and its event, so that a repeated request sends nothing more. After a timeout or a 5xx, send the same request again. Mail to a suppressed address is stored as \`undeliverable\`.`,
    example: {
      key: "order-1042-shipped",
      body: {
        stream: "shipment",
        to: "ann@example.com",
        subject: "On its way",
        text: "Your parcel has left.",
        reference: "order-1042",
      },
    },
    refuses: ["missing_idempotency_key", "invalid_address", "invalid_template", "missing_variable"],
    allow: ["send"],
    perApp: true,
    idempotencyKey: "required",
    query: z.object({ app: appQuery.shape.app.describe("For a person who is signed in. A key sends as its own app.") }),
    body: z.unknown(),
    accepts: messageInput,
    status: 202,
    answer: messageView,
    handle: async ({ ctx, request, query, body, headers }) => {
      const { message, replayed } = await createMessage(sendingAs(ctx, query.app), {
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
    perApp: true,
    example: { query: { state: "needs_review", limit: "20" } },
    query: messageQuery.extend({ actions: flagInput.describe("Adds to each what this caller can do to it.") }),
    answer: pageOf(listedMessageView.extend({ actions: z.array(offerView).optional() })),
    handle: async ({ ctx, query: { actions, ...query } }) => {
      const page = await listMessages(ctx, query);
      const items = await withSubjects(ctx, page.items);
      return { ...page, items: actions ? await withOffers(ctx, items, query.perAddress) : items };
    },
  }),
});
