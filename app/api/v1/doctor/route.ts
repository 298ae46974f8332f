import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { doctor, findingView } from "@/lib/operations/doctor/doctor";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/doctor", {
  GET: route({
    summary: "Check the providers, the sender's domain, the database and the clock, without sending mail",
    // It spends a little of each provider's rate limit.
    allow: ["operate"],
    answer: z.object({ items: z.array(findingView) }),
    handle: async ({ ctx }) => ({ items: await doctor(ctx, ctx.db) }),
  }),
});
