import { parseRetryAfter } from "@/lib/policy/retry-after";
import type { Outcome } from "@/lib/policy/vocabulary";
import { table } from "../common/events";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED } from "../http/reply";

const readBody = lenient({ id: text, name: text, message: text });

const outcomeOfName = table<Outcome>({
  // Both come as 429, but no short wait cures a spent quota.
  daily_quota_exceeded: "account",
  monthly_quota_exceeded: "account",
  suspended_api_key: "account",
  rate_limit_exceeded: "throttled",
  // The first request under this key is still running, and may yet be sent.
  concurrent_idempotent_requests: "unknown",
  resource_locked: "unknown",
});

/** An unverified domain, the test sender, and a key that is tied to another domain. */
const SENDER_FAULT = /not verified|verify (a|your) domain|only send testing emails|not authorized to send emails from/i;

export const isResendError = (text: string): boolean => readBody(text).name !== undefined;

export function readResendReply(response: HttpResponse, now: number): Reading {
  const { id, name, message = "" } = readBody(response.text);
  const { status, headers } = response;
  if (isSuccess(response) && id && !name) return { outcome: "accepted", providerMessageId: id };
  if (name === "invalid_idempotent_request") return { outcome: "invalid_request", keyConflict: true };
  if (status === 409) return { outcome: "unknown" };
  if ([400, 403, 422].includes(status) && SENDER_FAULT.test(message)) return SENDER_REFUSED;
  if (name === "validation_error") {
    if (status === 401 || /api key is invalid/i.test(message)) return { outcome: "auth" };
    return { outcome: status === 403 ? "account" : "invalid_request" };
  }
  const waitMs = status === 429 ? parseRetryAfter(headers["ratelimit-reset"], now) : null;
  return { outcome: outcomeOfName(name), waitMs };
}
