import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { erase, erasureInput, erasureView } from "@/lib/operations/maintenance/erase";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/erasures", {
  POST: route({
    summary: "Erase one person, by address or by account",
    allow: ["admin"],
    body: erasureInput,
    answer: erasureView,
    handle: ({ ctx, body }) => erase(ctx, body),
  }),
});
