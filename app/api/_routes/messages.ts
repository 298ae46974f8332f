import { z } from "zod";
import { createMessage, createMessages, type Submission } from "@/lib/intake/messages/create";
import { getMessageDetail, messageDetailView } from "@/lib/intake/messages/get";
import { messageInput } from "@/lib/intake/messages/input";
import { listMessages, messageQuery } from "@/lib/intake/messages/list";
import { pageOf } from "@/lib/ledger/page";
import { messageView } from "@/lib/ledger/views";
import { closeInput, closeMessage, retryInput, retryMessage } from "@/lib/operations/review/act";
import { section } from "@/lib/settings/fields";
import { MEGABYTE } from "../_http/body";
import { presentProblem, problemView } from "../_http/problem";
import { type Route, route } from "../_http/route";

const batchOf = <Item extends z.ZodType>(item: Item) => section({ messages: z.array(item).max(1000) });

function toSubmission(item: unknown): Submission {
  const { idempotencyKey, ...request } =
    typeof item === "object" ? { idempotencyKey: undefined, ...item } : { idempotencyKey: undefined };
  return { key: idempotencyKey, request };
}

export const messageRoutes: Route[] = [
  route({
    method: "POST",
    path: "/messages",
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
  route({
    method: "POST",
    path: "/messages/batch",
    summary: "Send up to 1,000 messages",
    allow: ["send"],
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
  route({
    method: "GET",
    path: "/messages",
    summary: "List messages, newest first",
    allow: ["read"],
    query: messageQuery,
    answer: pageOf(messageView),
    handle: ({ ctx, query }) => listMessages(ctx, query),
  }),
  route({
    method: "GET",
    path: "/messages/{id}",
    summary: "Read a message with its attempts and events",
    allow: ["send", "read"],
    answer: messageDetailView,
    handle: ({ ctx, param }) => getMessageDetail(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/messages/{id}/retry",
    summary: "Retry a message",
    allow: ["support"],
    body: retryInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => retryMessage(ctx, param("id"), body),
  }),
  route({
    method: "POST",
    path: "/messages/{id}/close",
    summary: "Cancel a waiting message, or dismiss one in review",
    allow: ["send", "support"],
    body: closeInput,
    answer: messageView,
    handle: ({ ctx, param, body }) => closeMessage(ctx, param("id"), body),
  }),
];
