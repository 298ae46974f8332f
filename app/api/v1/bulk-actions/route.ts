import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { bulkActionView, bulkInput, runningBulkActions, startBulkAction } from "@/lib/operations/review/bulk";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/bulk-actions", {
  POST: route({
    summary: "Act on every message that matches, or preview that",
    description:
      "Make a dry run first and pass its `selection` back, so that the action takes only what was counted. It goes on in the background, taking turns with others.",
    example: { body: { action: "retry", filter: { reason: "attempts_exhausted" }, dryRun: true } },
    allow: ["operate"],
    once: true,
    body: bulkInput,
    status: 202,
    answer: bulkActionView,
    handle: ({ ctx, body }) => startBulkAction(ctx, body),
  }),
  GET: route({
    summary: "List the bulk actions that are running",
    allow: ["read", "operate"],
    answer: pageOf(bulkActionView),
    handle: async ({ ctx }) => ({ items: await runningBulkActions(ctx), nextCursor: null }),
  }),
});
