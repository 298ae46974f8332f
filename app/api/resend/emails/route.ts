import { z } from "zod";
import { DEFAULT_BODY_LIMIT } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { emailInput, toSubmission } from "@/app/api/resend/email";
import { underResendKey } from "@/app/api/resend/keyed";
import { readEmails } from "@/app/api/resend/read";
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
    accepts: emailInput,
    answer: z.object({ id: z.uuid() }),
    handle: async (call) => {
      const email = await readEmails(call.request, DEFAULT_BODY_LIMIT);
      return underResendKey(call, email, async (ctx, newKey) => {
        const { message } = await createMessage(ctx, toSubmission(email, newKey(), ctx.actor));
        return { id: message.id };
      });
    },
  }),
});
