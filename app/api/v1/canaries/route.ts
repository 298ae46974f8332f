import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { canaryView, listCanaries } from "@/lib/reports/canaries";
import { windowQuery } from "@/lib/reports/window";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/canaries", {
  GET: route({
    summary: "Compare each canary with the rest of its stream",
    allow: ["read"],
    query: windowQuery,
    answer: z.object({ items: z.array(canaryView) }),
    handle: async ({ ctx, query }) => ({ items: await listCanaries(ctx, query.window) }),
  }),
});
