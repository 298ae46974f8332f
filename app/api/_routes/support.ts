import { z } from "zod";
import { textInput } from "@/lib/base/parse";
import { pageOf } from "@/lib/ledger/page";
import { mailView } from "@/lib/operations/support/hide-secrets";
import { getPerson, leaveNote, personView, revealAddress } from "@/lib/operations/support/person";
import { previewMessage } from "@/lib/operations/support/preview";
import { search, searchBody, searchView } from "@/lib/operations/support/search";
import { caseView, countStuck, listStuck, stageCountsView, stuckQuery } from "@/lib/operations/support/stuck";
import { takeVerification } from "@/lib/operations/support/take";
import { getTimeline, timelineView } from "@/lib/operations/support/timeline";
import { section } from "@/lib/settings/fields";
import { type Route, route } from "../_http/route";

export const supportRoutes: Route[] = [
  route({
    // A POST, so that the address stays out of access logs.
    method: "POST",
    path: "/search",
    summary: "Find people and messages by an address, an account id, a reference, a key or an id",
    allow: ["read"],
    body: searchBody,
    answer: searchView,
    handle: ({ ctx, body }) => search(ctx, body.text),
  }),
  route({
    method: "GET",
    path: "/people/{id}",
    summary: "Read one recipient's messages, verifications, suppressions and notes",
    allow: ["read"],
    answer: personView,
    handle: ({ ctx, param }) => getPerson(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/people/{id}/reveal",
    summary: "Read a recipient's full address, which is audited",
    allow: ["support"],
    answer: z.object({ address: z.string() }),
    handle: ({ ctx, param }) => revealAddress(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/people/{id}/notes",
    summary: "Leave a note on a recipient",
    allow: ["support"],
    body: section({ note: textInput(2000).trim().min(1) }),
    status: 204,
    handle: ({ ctx, param, body }) => leaveNote(ctx, param("id"), body.note),
  }),
  route({
    method: "GET",
    path: "/messages/{id}/timeline",
    summary: "Read a message with its budget and what people did about it",
    allow: ["read"],
    answer: timelineView,
    handle: ({ ctx, param }) => getTimeline(ctx, param("id")),
  }),
  route({
    method: "GET",
    path: "/messages/{id}/preview",
    summary: "Read a message's content, with links and codes hidden",
    allow: ["read"],
    answer: mailView,
    handle: ({ ctx, param }) => previewMessage(ctx, param("id")),
  }),
  route({
    method: "GET",
    path: "/stuck-verifications",
    summary: "List the verifications that are stuck at one stage, oldest first",
    allow: ["read"],
    query: stuckQuery,
    answer: pageOf(caseView),
    handle: ({ ctx, query }) => listStuck(ctx, query),
  }),
  route({
    method: "GET",
    path: "/stuck-verifications/counts",
    summary: "Count the stuck verifications, by stage",
    allow: ["read"],
    answer: stageCountsView,
    handle: ({ ctx }) => countStuck(ctx),
  }),
  ...(["take", "release"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/verifications/{id}/${verb}`,
      summary:
        verb === "take"
          ? "Take a verification, so that nobody else works on it"
          : "Give back a verification that you took",
      allow: ["support"],
      answer: z.object({ takenBy: z.string().nullable() }),
      handle: ({ ctx, param }) => takeVerification(ctx, param("id"), verb),
    }),
  ),
];
