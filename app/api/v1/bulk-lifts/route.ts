import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { bulkLift, bulkLiftInput, bulkLiftView } from "@/lib/operations/suppressions/bulk-lift";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-lifts", {
  POST: route({
    summary: "Lift every suppression that matches, and optionally retry what they blocked",
    allow: ["operate"],
    description:
      "It takes only the causes that match, so an entry with another cause goes on standing. A complaint or an unsubscribe is lifted only by a filter with `reason`, `importId` or `ids`. With `importId` it is an undo, and changes no provider's list.",
    once: true,
    body: bulkLiftInput,
    status: 202,
    answer: bulkLiftView,
    handle: ({ ctx, body }) => bulkLift(ctx, body),
  }),
});
