import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { actorView, listActors } from "@/lib/access/audit-log";
import { pageOf } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/audit/actors", {
  GET: route({
    summary: "List the users and keys that are in the audit log",
    allow: ["read"],
    answer: pageOf(actorView),
    handle: async ({ ctx }) => ({ items: await listActors(ctx), nextCursor: null }),
  }),
});
