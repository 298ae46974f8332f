import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { troublesAndAlerts } from "@/lib/operations/alerts/unexplained";
import { troubleView } from "@/lib/reports/troubles";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/troubles", {
  GET: route({
    summary: "List what is wrong now, the likeliest cause first",
    allow: ["read"],
    answer: z.object({ items: z.array(troubleView) }),
    handle: async ({ ctx }) => ({ items: await troublesAndAlerts(ctx) }),
  }),
});
