import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { takeVerification } from "@/lib/operations/support/take";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/verifications/{id}/release", {
  POST: route({
    summary: "Give back a verification that you took",
    allow: ["support"],
    perApp: true,
    once: true,
    answer: z.object({ takenBy: z.string().nullable() }),
    handle: ({ ctx, param }) => takeVerification(ctx, param("id"), "release"),
  }),
});
