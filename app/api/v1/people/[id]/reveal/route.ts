import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { revealAddress } from "@/lib/operations/support/person";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/people/{id}/reveal", {
  POST: route({
    summary: "Read a recipient's full address, which is audited",
    allow: ["support"],
    answer: z.object({ address: z.string() }),
    handle: ({ ctx, param }) => revealAddress(ctx, param("id")),
  }),
});
