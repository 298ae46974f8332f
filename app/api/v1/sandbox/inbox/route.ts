import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { recordReading } from "@/lib/access/audit-log";
import { inboxView, readInbox } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox", {
  GET: route({
    summary: "List the mail that reached the sandbox",
    allow: ["admin"],
    answer: inboxView,
    handle: async ({ ctx, runtime }) => {
      const inbox = await readInbox(ctx, runtime.sandbox);
      await recordReading(ctx, "mail.list_sandbox");
      return inbox;
    },
  }),
});
