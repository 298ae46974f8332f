import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { closeMessage } from "@/lib/operations/review/act";
import { MESSAGE_ACTIONS } from "@/lib/operations/review/offers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/resend/emails/{id}/cancel", {
  POST: route({
    summary: "Cancel a waiting message, as Resend's SDKs do",
    allow: MESSAGE_ACTIONS.close,
    perApp: true,
    answer: z.object({ object: z.literal("email"), id: z.uuid() }),
    handle: async ({ ctx, param }) => ({ object: "email" as const, id: (await closeMessage(ctx, param("id"), {})).id }),
  }),
});
