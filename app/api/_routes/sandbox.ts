import { z } from "zod";
import { section } from "@/lib/settings/fields";
import { INCIDENTS, incidentsOf } from "@/lib/trials/demo/incidents";
import { inboxMailView, inboxView, readInbox, readInboxMail } from "@/lib/trials/sandbox-inbox";
import { type Route, route } from "../_http/route";

const incidentView = z.object({ incident: z.enum(INCIDENTS).nullable() });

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
