import { z } from "zod";
import { PAUSE_KINDS } from "@/db/schema/engine";
import { noteInput } from "@/lib/base/parse";
import { pageOf } from "@/lib/ledger/page";
import {
  bulkActionView,
  bulkInput,
  getBulkAction,
  runningBulkActions,
  startBulkAction,
} from "@/lib/operations/review/bulk";
import { pause, pauseView, probeNow, resume } from "@/lib/operations/review/pause";
import { section } from "@/lib/settings/fields";
import { type Route, route } from "../_http/route";

const pauseRoutes = PAUSE_KINDS.flatMap((kind) =>
  Object.entries({ pause, resume }).map(([verb, act]) =>
    route({
      method: "POST",
      path: `/${kind}s/{name}/${verb}`,
      summary: `${verb === "pause" ? "Pause" : "Resume"} a ${kind}`,
      allow: ["operate"],
      body: section({ note: noteInput }),
      answer: pauseView,
      handle: ({ ctx, param, body }) => act(ctx, { kind, name: param("name") }, body.note),
    }),
  ),
);

export const operationRoutes: Route[] = [
  route({
    method: "POST",
    path: "/bulk-actions",
    summary: "Act on every message that matches, or preview that",
    allow: ["operate"],
    body: bulkInput,
    status: 202,
    answer: bulkActionView,
    handle: ({ ctx, body }) => startBulkAction(ctx, body),
  }),
  route({
    method: "GET",
    path: "/bulk-actions",
    summary: "List the bulk actions that are running",
    allow: ["read", "operate"],
    answer: pageOf(bulkActionView),
    handle: async ({ ctx }) => ({ items: await runningBulkActions(ctx), nextCursor: null }),
  }),
  route({
    method: "GET",
    path: "/bulk-actions/{id}",
    summary: "Read a bulk action's progress",
    allow: ["read", "operate"],
    answer: bulkActionView,
    handle: ({ ctx, param }) => getBulkAction(ctx, param("id")),
  }),
  ...pauseRoutes,
  route({
    method: "POST",
    path: "/providers/{name}/probe",
    summary: "Test a held or throttled provider with the next waiting message",
    allow: ["operate"],
    answer: z.object({ probing: z.boolean().describe("False if the provider was not held or throttled.") }),
    handle: ({ ctx, param }) => probeNow(ctx, param("name")),
  }),
];
