import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { createKey, keyView, listKeys, newKeyInput } from "@/lib/access/api-keys";
import { pageOf, pageQuery } from "@/lib/ledger/page";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api-keys", {
  GET: route({
    summary: "List API keys",
    allow: ["admin"],
    query: pageQuery,
    answer: pageOf(keyView),
    handle: ({ ctx, query }) => listKeys(ctx, query),
  }),
  POST: route({
    summary: "Create an API key",
    allow: ["admin"],
    body: newKeyInput,
    status: 201,
    answer: keyView.extend({ key: z.string().describe("Shown only here.") }),
    handle: ({ ctx, body }) => createKey(ctx, body),
  }),
});
