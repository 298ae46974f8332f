import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { getPerson, personView } from "@/lib/operations/support/person";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/people/{id}", {
  GET: route({
    summary: "Read one recipient's messages, verifications, suppressions and notes",
    allow: ["read"],
    answer: personView,
    handle: ({ ctx, param }) => getPerson(ctx, param("id")),
  }),
});
