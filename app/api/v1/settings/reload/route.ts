import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { reloadView } from "@/lib/operations/settings/effects";
import { section } from "@/lib/settings/fields";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/settings/reload", {
  POST: route({
    summary: "Read the settings file, `.env` and mounted secrets again",
    description:
      "The process that answers checks its files whole, and applies them at once or not at all. Every other process " +
      "then reads its own; `GET /settings` shows how each fared. Work in flight ends under the settings that it began with.",
    example: { body: { dryRun: true } },
    refuses: ["invalid_settings"],
    allow: ["admin"],
    body: section({ dryRun: z.boolean().default(false).describe("Only say what would change.") }),
    answer: reloadView,
    handle: ({ ctx, runtime: { reloader }, body }) => (body.dryRun ? reloader.preview() : reloader.reload(ctx.actor)),
  }),
});
