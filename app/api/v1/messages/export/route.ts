import { route } from "@/app/api/_http/definition";
import { csvResponse } from "@/app/api/_http/files";
import { handlersAt } from "@/app/api/_http/handlers";
import { messageQuery } from "@/lib/intake/messages/list";
import { exportMessages, MESSAGE_COLUMNS } from "@/lib/operations/exports/messages";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/messages/export", {
  GET: route({
    summary: "Export the messages that match, with full addresses, with an audit row",
    description: `CSV, newest first, with a row for each address: \`${MESSAGE_COLUMNS.join(", ")}\`. \`subject\` is empty unless the mail is readable.`,
    allow: ["admin"],
    perApp: true,
    query: messageQuery.omit({ limit: true, cursor: true }),
    answerType: "text/csv",
    handle: async ({ ctx, query: { perAddress: _, ...filter }, headers }) =>
      csvResponse(await exportMessages(ctx, filter), "messages.csv", headers),
  }),
});
