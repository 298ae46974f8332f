import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { search, searchBody, searchView } from "@/lib/operations/support/search";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/search", {
  POST: route({
    // A POST, so that the address stays out of access logs.
    summary: "Find people and messages by an address, an account id, a reference, a key or an id",
    allow: ["read"],
    body: searchBody,
    answer: searchView,
    handle: ({ ctx, body }) => search(ctx, body.text),
  }),
});
