import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { runEveryPass } from "@/lib/runtime/passes";

const reconcile = route({
  summary: "Run every other pass once",
  allow: "cron",
  answer: z.record(z.string(), z.record(z.string(), z.number())),
  handle: ({ runtime }) => runEveryPass(runtime.ctx),
});

// Some schedulers can only GET.
export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/cron/reconcile", {
  GET: reconcile,
  POST: reconcile,
});
