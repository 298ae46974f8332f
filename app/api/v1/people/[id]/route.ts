import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getPerson, personQuery, personView } from "@/lib/operations/support/person";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/people/{id}", {
  GET: route({
    summary: "Read one recipient's cases, messages, verifications, suppressions and notes",
    description:
      "Each case has its `repairs`, and each repair has the `request` that makes it, with the versions that were read.",
    allow: ["read"],
    query: personQuery,
    answer: personView,
    handle: ({ ctx, param, query }) => getPerson(ctx, param("id"), query),
  }),
});
