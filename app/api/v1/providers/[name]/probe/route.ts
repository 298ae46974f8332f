import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { probeNow } from "@/lib/operations/review/pause";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/providers/{name}/probe", {
  POST: route({
    summary: "Test a held or throttled provider with the next waiting message",
    allow: ["operate"],
    answer: z.object({ probing: z.boolean().describe("False if the provider was not held or throttled.") }),
    handle: ({ ctx, param }) => probeNow(ctx, param("name")),
  }),
});
