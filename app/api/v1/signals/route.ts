import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { readSignals, signalsView } from "@/lib/reports/signals";
import { windowQuery } from "@/lib/reports/window";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/signals", {
  GET: route({
    summary: "Read the four signals over a window",
    allow: ["read"],
    query: windowQuery,
    answer: signalsView,
    handle: ({ ctx, query }) => readSignals(ctx, query.window),
  }),
});
