import { Readable } from "node:stream";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { exportSuppressions } from "@/lib/operations/suppressions/export";
import { listFilter } from "@/lib/operations/suppressions/filter";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/export", {
  GET: route({
    summary: "Export the suppressions that match, with full addresses, with an audit row",
    allow: ["admin"],
    query: listFilter,
    answerType: "text/csv",
    handle: async ({ ctx, query, headers }) => {
      const lines = Readable.from(await exportSuppressions(ctx, query), { objectMode: false });
      headers.set("content-type", "text/csv; charset=utf-8");
      headers.set("content-disposition", 'attachment; filename="suppressions.csv"');
      return new Response(Readable.toWeb(lines) as ReadableStream, { headers });
    },
  }),
});
