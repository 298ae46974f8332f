import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { countStuck, stageCountsView } from "@/lib/operations/support/stuck";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/stuck-verifications/counts", {
  GET: route({
    summary: "Count the stuck verifications, by stage",
    allow: ["read"],
    answer: stageCountsView,
    handle: ({ ctx }) => countStuck(ctx),
  }),
});
