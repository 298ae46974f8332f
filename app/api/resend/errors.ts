import { z } from "zod";
import { PROBLEM_STATUS, type Problem, type ProblemCode } from "@/lib/base/errors";
import { redactBesideExamples } from "@/lib/base/redact";

export const isResendPath = (path: string): boolean => path.startsWith("/api/resend/");

export const resendErrorView = z
  .object({ statusCode: z.int(), name: z.string(), message: z.string() })
  .meta({ id: "ResendError" });

/** PHP's SDK takes an error whose name is not on its list for a success, and `service_unavailable` is not on it. */
const NAMES: Partial<Record<ProblemCode, string>> = {
  unauthenticated: "invalid_api_key",
  not_found: "not_found",
  idempotency_conflict: "invalid_idempotent_request",
  mailbox_cap: "rate_limit_exceeded",
  internal: "internal_server_error",
};

const FIELDS: Record<string, string> = {
  replyTo: "reply_to",
  sendAt: "scheduled_at",
  contentType: "content_type",
  contentId: "content_id",
};

function nameOf({ code, message, details: { field = "" } }: Problem): string {
  if (code === "forbidden" && !field) return "restricted_api_key";
  if (code !== "invalid_field")
    return NAMES[code] ?? (PROBLEM_STATUS[code] >= 500 ? "application_error" : "validation_error");
  if (field === "Idempotency-Key") return "invalid_idempotency_key";
  if (message.startsWith("Missing `")) return "missing_required_field";
  return field.startsWith("attachments") ? "invalid_attachment" : "validation_error";
}

/** A refusal with Resend's names, for the error and for the fields. */
export function presentResendError(problem: Problem, hasKey = true): z.output<typeof resendErrorView> {
  const { code, message, details } = problem;
  const name = code === "unauthenticated" && !hasKey ? "missing_api_key" : nameOf(problem);
  const text = redactBesideExamples(message).replace(/\b[a-z]+[A-Z][a-z]+\b/g, (word) => FIELDS[word] ?? word);
  return {
    statusCode: name === "invalid_idempotency_key" ? 400 : PROBLEM_STATUS[code],
    name,
    message: details.index === undefined ? text : `emails[${details.index}]: ${text}`,
  };
}
