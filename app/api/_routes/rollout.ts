import { z } from "zod";
import { doctor, findingView } from "@/lib/operations/doctor/doctor";
import { recordingQuery, recordReplies } from "@/lib/trials/evaluation/record";
import { recordingView } from "@/lib/trials/evaluation/recording";
import { type Route, route } from "../_http/route";

export const rolloutRoutes: Route[] = [
  route({
    method: "GET",
    path: "/doctor",
    summary: "Check the providers, the sender's domain, the database and the clock, without sending mail",
    // It spends a little of each provider's rate limit.
    allow: ["operate"],
    answer: z.object({ items: z.array(findingView) }),
    handle: async ({ ctx }) => ({ items: await doctor(ctx, ctx.db) }),
  }),
  route({
    method: "GET",
    path: "/recording",
    summary: "Export redacted replies for `sendledger evaluate --recorded`",
    allow: ["read"],
    query: recordingQuery,
    answer: recordingView,
    handle: ({ ctx, query }) => recordReplies(ctx, query),
  }),
];
