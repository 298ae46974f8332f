import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { doctor } from "@/lib/operations/doctor/doctor";
import { findingView } from "@/lib/operations/doctor/finding";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/doctor", {
  GET: route({
    summary: "Check the providers, the senders' domains, the database and the clock, without sending mail",
    // It spends a little of each provider's rate limit.
    allow: ["operate"],
    answer: z.object({ items: z.array(findingView) }),
    handle: async ({ ctx }) => ({ items: await doctor(ctx, ctx.db) }),
  }),
});
