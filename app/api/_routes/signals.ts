import { z } from "zod";
import { pageOf } from "@/lib/ledger/page";
import { canaryView, listCanaries, listObserved, observedQuery, observedView } from "@/lib/reports/canaries";
import { CHART_NAMES, chartView, readChart } from "@/lib/reports/charts";
import { countMessages, countsQuery, countsView } from "@/lib/reports/counts";
import { duplicatesQuery, duplicateView, listDuplicates } from "@/lib/reports/duplicates";
import { listProviders, providerView } from "@/lib/reports/providers";
import { queuesView, readQueues } from "@/lib/reports/queues";
import { readSignals, signalsView } from "@/lib/reports/signals";
import { readStreams, streamsView } from "@/lib/reports/streams";
import { listTroubles, troubleView } from "@/lib/reports/troubles";
import { windowQuery } from "@/lib/reports/window";
import { type Route, route } from "../_http/route";

const READ = { method: "GET", allow: ["read"] } as const;

export const signalRoutes: Route[] = [
  route({
    ...READ,
    path: "/signals",
    summary: "Read the four signals over a window",
    query: windowQuery,
    answer: signalsView,
    handle: ({ ctx, query }) => readSignals(ctx, query.window),
  }),
  route({
    ...READ,
    path: "/troubles",
    summary: "List what is wrong now, the likeliest cause first",
    answer: z.object({ items: z.array(troubleView) }),
    handle: async ({ ctx }) => ({ items: await listTroubles(ctx) }),
  }),
  route({
    ...READ,
    path: "/charts/{name}",
    summary: `Read a chart over a window: ${CHART_NAMES.join(", ")}`,
    query: windowQuery,
    answer: chartView,
    handle: ({ ctx, param, query }) => readChart(ctx, param("name"), query.window),
  }),
  route({
    ...READ,
    path: "/message-counts",
    summary: "Count the messages that match a filter, by state",
    query: countsQuery,
    answer: countsView,
    handle: ({ ctx, query }) => countMessages(ctx, query),
  }),
  route({
    ...READ,
    path: "/review-queues",
    summary: "Count the messages in review, by reason",
    answer: queuesView,
    handle: ({ ctx }) => readQueues(ctx),
  }),
  route({
    ...READ,
    path: "/duplicates",
    summary: "List replays, conflicts, suspected or possible duplicates, newest first",
    query: duplicatesQuery,
    answer: pageOf(duplicateView),
    handle: ({ ctx, query }) => listDuplicates(ctx, query),
  }),
  route({
    ...READ,
    path: "/providers",
    summary: "List the providers with their state, pace and last errors",
    answer: z.object({ items: z.array(providerView) }),
    handle: async ({ ctx }) => ({ items: await listProviders(ctx) }),
  }),
  route({
    ...READ,
    path: "/streams",
    summary: "List the streams and templates, with what waits and what is paused",
    answer: streamsView,
    handle: ({ ctx }) => readStreams(ctx),
  }),
  route({
    ...READ,
    path: "/canaries",
    summary: "Compare each canary with the rest of its stream",
    query: windowQuery,
    answer: z.object({ items: z.array(canaryView) }),
    handle: async ({ ctx, query }) => ({ items: await listCanaries(ctx, query.window) }),
  }),
  route({
    ...READ,
    path: "/observed-suppressions",
    summary: "List what streams under `suppression: observe` would have suppressed",
    query: observedQuery,
    answer: pageOf(observedView),
    handle: ({ ctx, query }) => listObserved(ctx, query),
  }),
];
