import { Readable } from "node:stream";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { exportSuppressions } from "@/lib/operations/suppressions/export";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/suppressions/export", {
  GET: route({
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
});
