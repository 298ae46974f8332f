import { z } from "zod";
import { Problem } from "@/lib/base/errors";
import { section } from "@/lib/base/settings/fields";
import { INCIDENTS, type Incidents } from "@/lib/demo/incidents";
import type { Runtime } from "@/lib/runtime/runtime";
import { inboxMailView, inboxView, readInbox, readInboxMail } from "@/lib/signals/sandbox-inbox";
import { type Route, route } from "../_http/route";

const incidentView = z.object({ incident: z.enum(INCIDENTS).nullable() });

function incidentsOf({ incidents }: Runtime): Incidents {
  if (!incidents) throw new Problem("not_found", "Incidents can be staged only under `sendledger demo`.");
  return incidents;
}

export const sandboxRoutes: Route[] = [
  route({
    method: "GET",
    path: "/sandbox/inbox",
    summary: "List the mail that reached the sandbox",
    allow: ["admin"],
    answer: inboxView,
    handle: async ({ ctx, runtime }) => readInbox(ctx, runtime.sandbox),
  }),
  route({
    method: "GET",
    path: "/sandbox/inbox/{id}",
    summary: "Read a mail in the sandbox",
    allow: ["admin"],
    answer: inboxMailView,
    handle: async ({ ctx, runtime, param }) => readInboxMail(ctx, runtime.sandbox, param("id")),
  }),
  route({
    method: "GET",
    path: "/sandbox/incident",
    summary: "Read which incident the demo is staging",
    allow: ["read"],
    answer: incidentView,
    handle: async ({ runtime }) => ({ incident: incidentsOf(runtime).current() }),
  }),
  route({
    method: "POST",
    path: "/sandbox/incident",
    summary: "Stage an incident in the demo, or end it with null",
    allow: ["operate"],
    body: section(incidentView.shape),
    answer: incidentView,
    handle: async ({ runtime, body }) => {
      incidentsOf(runtime).stage(body.incident);
      return body;
    },
  }),
];
