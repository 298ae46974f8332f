import { z } from "zod";
import { MEGABYTE } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { presentProblem, problemView } from "@/app/api/_http/problem";
import { createMessages, type Submission } from "@/lib/intake/messages/create";
import { messageInput } from "@/lib/intake/messages/input";
import { messageView } from "@/lib/ledger/messages/views";
import { section } from "@/lib/settings/fields";

const batchOf = <Item extends z.ZodType>(item: Item) => section({ messages: z.array(item).max(1000) });

function toSubmission(item: unknown): Submission {
  const { idempotencyKey, ...request } =
    typeof item === "object" ? { idempotencyKey: undefined, ...item } : { idempotencyKey: undefined };
  return { key: idempotencyKey, request };
}

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/batch", {
  POST: route({
    summary: "Send up to 1,000 messages",
    description:
      "Each item is a message with its own `idempotencyKey`, and is answered in order. A bad item fails alone, so read each `status`.",
    example: {
      body: {
        messages: [
          {
            idempotencyKey: "order-1043-shipped",
            stream: "shipment",
            to: "bo@example.com",
            template: "shipment-status",
            data: { trackingNumber: "SL-1043", status: "in_transit" },
          },
        ],
      },
    },
    allow: ["send"],
    perApp: true,
    body: batchOf(z.unknown()),
    accepts: batchOf(messageInput.extend({ idempotencyKey: z.string() })),
    bodyLimit: 20 * MEGABYTE,
    answer: z.object({
      items: z.array(
        z.object({
          status: z.int(),
          message: messageView.optional(),
          replayed: z.boolean().optional(),
          error: problemView.optional(),
        }),
      ),
    }),
    handle: async ({ ctx, body }) => {
      const items = (await createMessages(ctx, body.messages.map(toSubmission))).map((intake) => {
        if ("message" in intake) return { status: 202, ...intake };
        const error = presentProblem(intake.problem);
        return { status: error.status, error };
      });
      return { items };
    },
  }),
});
