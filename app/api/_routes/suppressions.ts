import { Readable } from "node:stream";
import { z } from "zod";
import { noteInput } from "@/lib/base/parse";
import { pageOf } from "@/lib/ledger/page";
import { addSuppression, newSuppressionInput } from "@/lib/operations/suppressions/add";
import {
  bulkLift,
  bulkLiftInput,
  bulkLiftProgress,
  bulkLiftProgressView,
  bulkLiftView,
} from "@/lib/operations/suppressions/bulk-lift";
import { exportSuppressions } from "@/lib/operations/suppressions/export";
import { importFile, importFromProvider, importView } from "@/lib/operations/suppressions/import";
import { liftSuppression } from "@/lib/operations/suppressions/lift";
import {
  getSuppression,
  listSuppressions,
  revealSuppression,
  suppressionQuery,
} from "@/lib/operations/suppressions/list";
import { suppressionReason, suppressionView } from "@/lib/operations/suppressions/view";
import { MEGABYTE, readBytes } from "../_http/body";
import { type Route, route } from "../_http/route";

/** A bare `?dryRun` means yes. */
const dryRun = z.stringbool({ truthy: ["true", "1", ""], falsy: ["false", "0"] }).default(false);

export const suppressionRoutes: Route[] = [
  route({
    method: "GET",
    path: "/suppressions",
    summary: "List suppressions, newest first",
    allow: ["read"],
    query: suppressionQuery,
    answer: pageOf(suppressionView),
    handle: ({ ctx, query }) => listSuppressions(ctx, query),
  }),
  route({
    method: "POST",
    path: "/suppressions",
    summary: "Suppress an address",
    allow: ["support"],
    body: newSuppressionInput,
    status: 201,
    answer: suppressionView,
    handle: ({ ctx, body }) => addSuppression(ctx, body),
  }),
  route({
    method: "GET",
    path: "/suppressions/{id}",
    summary: "Read a suppression, and once it is lifted what each provider answered",
    allow: ["read", "support"],
    answer: suppressionView,
    handle: ({ ctx, param }) => getSuppression(ctx, param("id")),
  }),
  route({
    method: "DELETE",
    path: "/suppressions/{id}",
    summary: "Lift a suppression, here and at each provider; a complaint needs an admin",
    allow: ["support"],
    query: z.object({ note: noteInput }),
    status: 204,
    handle: ({ ctx, param, query }) => liftSuppression(ctx, param("id"), query.note),
  }),
  route({
    method: "POST",
    path: "/suppressions/{id}/reveal",
    summary: "Show a suppression's full address, with an audit row",
    allow: ["support"],
    answer: z.object({ address: z.string() }),
    handle: ({ ctx, param }) => revealSuppression(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/suppressions/import",
    summary: "Import a list: the body is the bytes of a CSV or JSON file, 100 MB at most",
    allow: ["operate"],
    query: z.strictObject({ dryRun, reason: suppressionReason.default("manual").describe("For rows that give none.") }),
    takesFile: true,
    answer: importView,
    handle: async ({ ctx, request, query }) => importFile(ctx, await readBytes(request, 100 * MEGABYTE), query),
  }),
  route({
    method: "POST",
    path: "/providers/{name}/suppressions/import",
    summary: "Copy a provider's own suppression list",
    allow: ["operate"],
    query: z.strictObject({ dryRun }),
    answer: importView,
    handle: ({ ctx, param, query }) => importFromProvider(ctx, param("name"), query),
  }),
  route({
    method: "GET",
    path: "/suppressions/export",
    summary: "Export the standing suppressions with full addresses, with an audit row",
    allow: ["admin"],
    answerType: "text/csv",
    handle: async ({ ctx, headers }) => {
      const lines = Readable.from(await exportSuppressions(ctx), { objectMode: false });
      headers.set("content-type", "text/csv; charset=utf-8");
      headers.set("content-disposition", 'attachment; filename="suppressions.csv"');
      return new Response(Readable.toWeb(lines) as ReadableStream, { headers });
    },
  }),
  route({
    method: "POST",
    path: "/bulk-lifts",
    summary: "Lift every suppression that matches, and optionally retry what they blocked",
    allow: ["operate"],
    body: bulkLiftInput,
    status: 202,
    answer: bulkLiftView,
    handle: ({ ctx, body }) => bulkLift(ctx, body),
  }),
  route({
    method: "GET",
    path: "/bulk-lifts/{id}",
    summary: "Follow a bulk lift",
    allow: ["read", "operate"],
    answer: bulkLiftProgressView,
    handle: ({ ctx, param }) => bulkLiftProgress(ctx, param("id")),
  }),
];
