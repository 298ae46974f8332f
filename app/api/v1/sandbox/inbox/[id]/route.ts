import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { recordReading } from "@/lib/access/audit-log";
import { messageBehind } from "@/lib/operations/audit/subjects";
import { inboxMailView, readInboxMail } from "@/lib/trials/sandbox-inbox";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/inbox/{id}", {
  GET: route({
    summary: "Read a mail in the sandbox",
    allow: ["admin"],
    answer: inboxMailView,
    handle: async ({ ctx, runtime, param }) => {
      const mail = await readInboxMail(ctx, runtime.sandbox, param("id"));
      await recordReading(ctx, "mail.read_sandbox", await messageBehind(ctx, mail.id));
      return mail;
    },
  }),
});
