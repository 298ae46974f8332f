import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { revealSuppression } from "@/lib/operations/suppressions/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/{id}/reveal", {
  POST: route({
    summary: "Show a suppression's full address, with an audit row",
    allow: ["support"],
    answer: z.object({ address: z.string() }),
    handle: ({ ctx, param }) => revealSuppression(ctx, param("id")),
  }),
});
