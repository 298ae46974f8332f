import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { pageOf } from "@/lib/ledger/page";
import { channelView, listChannels } from "@/lib/operations/alerts/check-channel";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts/channels", {
  GET: route({
    summary: "List the alert channels in the settings",
    allow: ["read"],
    answer: pageOf(channelView),
    handle: async ({ ctx }) => ({ items: await listChannels(ctx), nextCursor: null }),
  }),
});
