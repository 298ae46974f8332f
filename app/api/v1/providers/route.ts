import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { listProviders, providerView } from "@/lib/reports/providers";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/providers", {
  GET: route({
    summary: "List the providers with their state, pace and last errors",
    allow: ["read"],
    answer: z.object({ items: z.array(providerView) }),
    handle: async ({ ctx }) => ({ items: await listProviders(ctx) }),
  }),
});
