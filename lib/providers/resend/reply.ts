import { z } from "zod";
import { storableId } from "@/lib/base/redact";
import { parseRetryAfter } from "@/lib/policy/retry-after";
import type { Outcome } from "@/lib/policy/vocabulary";
import { maybe, parseJson } from "@/lib/providers/common/json";
import type { Reply } from "@/lib/providers/provider";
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

function readAnswer(response: HttpResponse, now: number): Reading {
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

/** Every reply gives the team's limit, which is for one second. */
function statedRateIn({ headers }: HttpResponse): number | undefined {
  const limit = Number(headers["ratelimit-limit"]);
  return limit > 0 && Number.isFinite(limit) ? limit : undefined;
}

export const readResendReply = (response: HttpResponse, now: number): Reading => ({
  ...readAnswer(response, now),
  statedRate: statedRateIn(response),
});

const batchBody = z.object({
  data: z.array(z.object({ id: z.string().min(1) })),
  errors: maybe(z.array(z.object({ index: z.int(), message: z.string() }))),
});

/** An item's error has no name or status, so only its words tell the cause. */
function readItemError(message: string): Pick<Reply, "outcome" | "scope"> {
  if (SENDER_FAULT.test(message)) return SENDER_REFUSED;
  return { outcome: /(daily|monthly).*quota/i.test(message) ? "account" : "invalid_request" };
}

/** `data` has the accepted items alone, in order. Ids are paired with items only if the two lists add up. */
export function readBatchReply(size: number, response: HttpResponse, now: number): Reading {
  if (!isSuccess(response)) return readResendReply(response, now);
  const { data = [], errors = [] } = batchBody.safeParse(parseJson(response.text)).data ?? {};
  const failed = new Map(errors.filter(({ index }) => index >= 0 && index < size).map((error) => [error.index, error]));
  const statedRate = statedRateIn(response);
  if (failed.size !== errors.length || data.length + failed.size !== size) return { outcome: "unknown", statedRate };
  const accepted = data.values();
  const items = Array.from({ length: size }, (_, index): Reply => {
    const error = failed.get(index);
    const entry = error ? undefined : accepted.next().value;
    return {
      ...(error ? readItemError(error.message) : { outcome: "accepted" }),
      status: response.status,
      body: JSON.stringify(error ?? entry),
      requestId: null,
      providerMessageId: storableId(entry?.id),
      waitMs: null,
    };
  });
  // To the provider's pace, the request fared as well as its best item.
  const { outcome, scope } = items.find((item) => item.outcome === "accepted") ?? items[0] ?? {};
  return { outcome, scope, items, statedRate };
}
