import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { channelTestView, testChannel } from "@/lib/operations/alerts/check-channel";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts/channels/{id}/test", {
  POST: route({
    summary: "Fire a test alert at a channel, and resolve it",
    allow: ["operate"],
    answer: channelTestView,
    handle: ({ ctx, param }) => testChannel(ctx, param("id")),
  }),
});
