import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { runDispatchPass } from "@/lib/runtime/passes";

const dispatch = route({
  summary: "Send what is due, for ten seconds at most",
  allow: "cron",
  answer: z.record(z.string(), z.number()),
  handle: ({ runtime }) => runDispatchPass(runtime.ctx, runtime.dispatcher).finally(runtime.ctx.tracer?.flush),
});

// Some schedulers can only GET.
export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/cron/dispatch", {
  GET: dispatch,
  POST: dispatch,
});
