import { z } from "zod";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { section } from "@/lib/settings/fields";
import { INCIDENTS, incidentsOf } from "@/lib/trials/demo/incidents";

const incidentView = z.object({ incident: z.enum(INCIDENTS).nullable() });

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/sandbox/incident", {
  GET: route({
    summary: "Read which incident the demo is staging",
    allow: ["read"],
    answer: incidentView,
    handle: async ({ runtime }) => ({ incident: incidentsOf(runtime).current() }),
  }),
  POST: route({
    summary: "Stage an incident in the demo, or end it with null",
    allow: ["operate"],
    body: section(incidentView.shape),
    answer: incidentView,
    handle: async ({ runtime, body }) => {
      incidentsOf(runtime).stage(body.incident);
      return body;
    },
  }),
});
