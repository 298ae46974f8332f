import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { endSilence, silenceInput, silenceRule, silenceView } from "@/lib/operations/alerts/silence";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts/rules/{rule}/silence", {
  POST: route({
    summary: "Keep a rule's alerts from the channels for a time",
    allow: ["operate"],
    body: silenceInput,
    answer: silenceView,
    handle: ({ ctx, param, body }) => silenceRule(ctx, param("rule"), body),
  }),
  DELETE: route({
    summary: "End a rule's silence",
    allow: ["operate"],
    status: 204,
    handle: ({ ctx, param }) => endSilence(ctx, param("rule")),
  }),
});
