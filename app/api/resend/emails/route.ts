import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { emailInput, toMessage } from "@/app/api/resend/email";
import { underResendKey } from "@/app/api/resend/keyed";
import { createMessage } from "@/lib/intake/messages/create";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/resend/emails", {
  POST: route({
    summary: "Send a message, as Resend's SDKs do",
    description: `Takes Resend's request, and answers and refuses in Resend's shapes. The \`id\` is the message's.

An \`Idempotency-Key\` is optional, may have 256 characters, and is forgotten after 24 hours.`,
    example: {
      body: { from: "Shop <shop@example.com>", to: "ann@example.com", subject: "On its way", text: "It has left." },
    },
    allow: ["send"],
    perApp: true,
    body: z.unknown(),
    accepts: emailInput,
    answer: z.object({ id: z.uuid() }),
    handle: (call) =>
      underResendKey(call, async (ctx, newKey) => {
        const { message } = await createMessage(ctx, { key: newKey(), request: toMessage(call.body) });
        return { id: message.id };
      }),
  }),
});
