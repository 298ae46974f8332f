import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { csvResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { csvLines } from "@/lib/base/csv";
import { readVolume, volumeQuery, volumeView } from "@/lib/reports/volume";
import { COLUMN_NAMES } from "@/lib/reports/volume-columns";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/reports", {
  GET: route({
    summary: "Count mail and what became of it, by day, app, stream, template or provider",
    description:
      "Each number counts addresses, exactly, by when the mail was taken in. The columns overlap: mail that was sent and then bounced is in both.",
    example: { query: { by: "day,stream", timeZone: "Europe/Berlin" } },
    allow: ["read"],
    perApp: true,
    query: volumeQuery.extend({
      format: z.enum(["json", "csv"]).default("json").describe("`csv` gives the items as a file."),
    }),
    answer: volumeView,
    handle: async ({ ctx, query: { format, ...query }, headers }) => {
      const volume = await readVolume(ctx, query);
      if (format === "json") return volume;
      const names = [...query.by, ...COLUMN_NAMES];
      const rows = volume.items.map((item) => names.map((name) => item[name]));
      return csvResponse([csvLines([names, ...rows])].values(), "report.csv", headers);
    },
  }),
});
