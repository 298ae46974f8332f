import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { noteInput } from "@/lib/base/parse";
import { liftSuppression } from "@/lib/operations/suppressions/lift";
import { getSuppression } from "@/lib/operations/suppressions/list";
import { suppressionView } from "@/lib/operations/suppressions/view";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/{id}", {
  GET: route({
    summary: "Read a suppression, and once it is lifted what each provider answered",
    allow: ["read", "support"],
    answer: suppressionView,
    handle: ({ ctx, param }) => getSuppression(ctx, param("id")),
  }),
  DELETE: route({
    summary: "Lift a suppression, here and at each provider; a complaint needs an admin",
    allow: ["support"],
    query: z.object({ note: noteInput }),
    status: 204,
    handle: ({ ctx, param, query }) => liftSuppression(ctx, param("id"), query.note),
  }),
});
