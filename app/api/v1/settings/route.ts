import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { readSettings, settingsView } from "@/lib/operations/settings/processes";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/settings", {
  GET: route({
    summary: "Read the settings in force, and what each live process runs",
    allow: ["admin"],
    answer: settingsView,
    handle: async ({ runtime }) => {
      await runtime.reloader.follow();
      return readSettings(runtime.ctx, runtime.reloader.process);
    },
  }),
});
