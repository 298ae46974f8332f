import { z } from "zod";
import { completeVerification, confirmToken } from "@/lib/intake/verifications/confirm";
import { createVerification, verificationInput } from "@/lib/intake/verifications/create";
import { getVerification, listVerifications, verificationQuery } from "@/lib/intake/verifications/get";
import type { Answered } from "@/lib/intake/verifications/keyed";
import { rejectInput, rejectVerification } from "@/lib/intake/verifications/reject";
import { resendVerification } from "@/lib/intake/verifications/resend";
import { pageOf } from "@/lib/ledger/page";
import { type VerificationView, verificationView } from "@/lib/ledger/views";
import { section } from "@/lib/settings/fields";
import { type Route, route } from "../_http/route";

function markReplay({ verification, replayed }: Answered, headers: Headers): VerificationView {
  if (replayed) headers.set("idempotent-replayed", "true");
  return verification;
}

export const verificationRoutes: Route[] = [
  route({
    method: "POST",
    path: "/verifications",
    summary: "Start verifying an account's address",
    allow: ["send"],
    idempotencyKey: "optional",
    body: z.unknown(),
    accepts: verificationInput,
    status: 202,
    answer: verificationView,
    handle: async ({ ctx, request, body, headers }) =>
      markReplay(await createVerification(ctx, body, request.headers.get("idempotency-key")), headers),
  }),
  route({
    method: "GET",
    path: "/verifications",
    summary: "List verifications, newest first",
    allow: ["read"],
    query: verificationQuery,
    answer: pageOf(verificationView),
    handle: ({ ctx, query }) => listVerifications(ctx, query),
  }),
  route({
    method: "GET",
    path: "/verifications/{id}",
    summary: "Read a verification",
    allow: ["send", "read"],
    answer: verificationView,
    handle: ({ ctx, param }) => getVerification(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/verifications/{id}/resend",
    summary: "Send a new link, or ask the app for one of its own",
    allow: ["send", "support"],
    idempotencyKey: "optional",
    status: 202,
    answer: verificationView,
    handle: async ({ ctx, request, param, headers }) =>
      markReplay(await resendVerification(ctx, param("id"), request.headers.get("idempotency-key")), headers),
  }),
  route({
    method: "POST",
    path: "/verifications/confirm",
    summary: "Confirm a token",
    allow: ["send"],
    body: section({ token: z.string().min(1).max(2000) }),
    answer: verificationView.extend({ email: z.string().describe("The address that was proved.") }),
    handle: ({ ctx, body }) => confirmToken(ctx, body.token),
  }),
  route({
    method: "POST",
    path: "/verifications/{id}/complete",
    summary: "Report that the app's own link was confirmed",
    allow: ["send"],
    answer: verificationView,
    handle: ({ ctx, param }) => completeVerification(ctx, param("id")),
  }),
  route({
    method: "POST",
    path: "/verifications/{id}/reject",
    summary: "Reject a verification for good",
    allow: ["send", "support"],
    body: rejectInput,
    answer: verificationView,
    handle: ({ ctx, param, body }) => rejectVerification(ctx, param("id"), body.reason),
  }),
];
