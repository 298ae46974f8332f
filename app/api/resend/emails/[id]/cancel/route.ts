import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { Problem } from "@/lib/base/errors";
import { closeMessage } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/resend/emails/{id}/cancel", {
  POST: route({
    summary: "Cancel a waiting message, as Resend's SDKs do",
    allow: MESSAGE_ACTIONS.close,
    perApp: true,
    answer: z.object({ object: z.literal("email"), id: z.uuid() }),
    handle: async ({ ctx, param }) => {
      const message = await closeMessage(ctx, param("id"), {});
      if ([message, ...message.copies].some(({ inDoubt, acceptedAt }) => inDoubt || acceptedAt))
        throw new Problem("wrong_state", "Nothing more of this email will be sent, but it may have gone already.");
      return { object: "email" as const, id: message.id };
    },
  }),
});
