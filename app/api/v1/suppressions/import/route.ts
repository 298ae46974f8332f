import { z } from "zod";
import { MEGABYTE, readBytes } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { flagInput } from "@/lib/base/parse";
import { importFile, importView } from "@/lib/operations/suppressions/import";
import { suppressionReason } from "@/lib/operations/suppressions/view";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/import", {
  POST: route({
    summary: "Import a list: the body is the bytes of a CSV or JSON file, 100 MB at most",
    allow: ["operate"],
    query: z.strictObject({
      dryRun: flagInput,
      reason: suppressionReason.default("manual").describe("For rows that give none."),
    }),
    takesFile: true,
    answer: importView,
    handle: async ({ ctx, request, query }) => importFile(ctx, await readBytes(request, 100 * MEGABYTE), query),
  }),
});
