import { z } from "zod";
import { noteInput } from "@/lib/base/parse";
import { pageOf } from "@/lib/ledger/page";
import { acknowledgeAlert } from "@/lib/operations/alerts/acknowledge";
import { channelTestView, channelView, listChannels, testChannel } from "@/lib/operations/alerts/check-channel";
import { alertQuery, alertView, listAlerts } from "@/lib/operations/alerts/list";
import {
  endSilence,
  listRules,
  ruleView,
  silenceInput,
  silenceRule,
  silenceView,
} from "@/lib/operations/alerts/silence";
import { section } from "@/lib/settings/fields";
import { type Route, route } from "../_http/route";

export const alertRoutes: Route[] = [
  route({
    method: "GET",
    path: "/alerts",
    summary: "List alerts, newest first",
    allow: ["read"],
    query: alertQuery,
    answer: pageOf(alertView),
    handle: ({ ctx, query }) => listAlerts(ctx, query),
  }),
  route({
    method: "POST",
    path: "/alerts/{id}/acknowledge",
    summary: "Say that you are working on a firing alert",
    allow: ["operate"],
    body: section({ note: noteInput }),
    answer: z.object({ acknowledgedBy: z.string().describe("Whoever did so first.") }),
    handle: ({ ctx, param, body }) => acknowledgeAlert(ctx, param("id"), body.note),
  }),
  route({
    method: "GET",
    path: "/alerts/rules",
    summary: "List the alert rules, with their silences",
    allow: ["read"],
    answer: pageOf(ruleView),
    handle: async ({ ctx }) => ({ items: await listRules(ctx), nextCursor: null }),
  }),
  route({
    method: "POST",
    path: "/alerts/rules/{rule}/silence",
    summary: "Keep a rule's alerts from the channels for a time",
    allow: ["operate"],
    body: silenceInput,
    answer: silenceView,
    handle: ({ ctx, param, body }) => silenceRule(ctx, param("rule"), body),
  }),
  route({
    method: "DELETE",
    path: "/alerts/rules/{rule}/silence",
    summary: "End a rule's silence",
    allow: ["operate"],
    status: 204,
    handle: ({ ctx, param }) => endSilence(ctx, param("rule")),
  }),
  route({
    method: "GET",
    path: "/alerts/channels",
    summary: "List the alert channels in the settings",
    allow: ["read"],
    answer: pageOf(channelView),
    handle: async ({ ctx }) => ({ items: await listChannels(ctx), nextCursor: null }),
  }),
  route({
    method: "POST",
    path: "/alerts/channels/{id}/test",
    summary: "Fire a test alert at a channel, and resolve it",
    allow: ["operate"],
    answer: channelTestView,
    handle: ({ ctx, param }) => testChannel(ctx, param("id")),
  }),
];
