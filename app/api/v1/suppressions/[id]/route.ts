import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { suppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { liftQuery, liftSuppression } from "@/lib/operations/suppressions/lift";
import { getSuppression } from "@/lib/operations/suppressions/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/{id}", {
  GET: route({
    summary: "Read a suppression, and once it is lifted what each provider answered",
    allow: ["read", "support"],
    answer: suppressionView,
    handle: ({ ctx, param }) => getSuppression(ctx, param("id")),
  }),
  DELETE: route({
    summary: "Lift a suppression, here and at each provider; a complaint needs an admin",
    description:
      "It lifts every cause. If a provider is slow or away, its part and the retry are finished in the background.",
    refuses: ["wrong_state"],
    allow: ["support"],
    query: liftQuery,
    status: 204,
    handle: ({ ctx, param, query }) => liftSuppression(ctx, param("id"), query),
  }),
});
