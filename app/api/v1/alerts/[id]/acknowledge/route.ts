import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { noteInput } from "@/lib/base/parse";
import { acknowledgeAlert } from "@/lib/operations/alerts/acknowledge";
import { section } from "@/lib/settings/fields";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/alerts/{id}/acknowledge", {
  POST: route({
    summary: "Say that you are working on a firing alert",
    allow: ["operate"],
    body: section({ note: noteInput }),
    answer: z.object({ acknowledgedBy: z.string().describe("Whoever did so first.") }),
    handle: ({ ctx, param, body }) => acknowledgeAlert(ctx, param("id"), body.note),
  }),
});
