import { z } from "zod";
import { runDispatchPass, runEveryPass } from "@/lib/runtime/passes";
import { type Route, route } from "../_http/route";

const counts = z.record(z.string(), z.number());

// Some schedulers can only GET.
export const cronRoutes: Route[] = (["GET", "POST"] as const).flatMap((method) => [
  route({
    method,
    path: "/api/cron/dispatch",
    summary: "Send what is due, for ten seconds at most",
    allow: "cron",
    answer: counts,
    handle: ({ runtime }) => runDispatchPass(runtime.ctx, runtime.dispatcher),
  }),
  route({
    method,
    path: "/api/cron/reconcile",
    summary: "Run every other pass once",
    allow: "cron",
    answer: z.record(z.string(), counts),
    handle: ({ runtime }) => runEveryPass(runtime.ctx),
  }),
]);
