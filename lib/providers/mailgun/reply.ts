import { parseHttpDate, parseRetryAfter } from "@/lib/policy/retry-after";
import type { Outcome } from "@/lib/policy/vocabulary";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED, waitUntil } from "../http/reply";

const readBody = lenient({ id: text, message: text });

const ACCOUNT_FAULT = /not allowed to send|free accounts|sandbox subdomains|probation|business verification/i;
const UNVERIFIED_DOMAIN = /domain is unverified|domain .{0,80}not verified|verify your domain/i;
/** What a path that is no route answers, under 200. */
const GREETING = /Mailgun Magnificent API/;

/** Replies put the id in angle brackets, and events do not. */
export const bareId = (id: string): string => id.replace(/^<|>$/g, "");

/** The wait is in the message, as seconds or a date, or else in a header whose unit Mailgun's sources disagree on. */
function waitOf(response: HttpResponse, now: number): number | null {
  const seconds = /try again after ([\d.]+) ?s/i.exec(response.text)?.[1];
  if (seconds) return parseRetryAfter(seconds, now);
  const date = /try again after (\w{3}, [\w :]{20}) (?:UTC|GMT)/i.exec(response.text)?.[1];
  if (date) return waitUntil(parseHttpDate(`${date} GMT`, now) ?? 0, response, now);
  const reset = Number(response.headers["x-ratelimit-reset"]);
  if (reset > 1e9) return waitUntil(reset > 1e11 ? reset : reset * 1000, response, now);
  return reset > 0 ? Math.ceil(reset) : null;
}

// The status comes first, because a throttling reply also says "not allowed to send".
function outcomeOf({ status, text }: HttpResponse): Outcome | undefined {
  if (status === 420 || status === 429) return "throttled";
  if (status === 404 || (status === 200 && GREETING.test(text))) return "account";
  return (status === 400 || status === 403) && ACCOUNT_FAULT.test(text) ? "account" : undefined;
}

export function readMailgunReply(response: HttpResponse, now: number): Reading {
  const requestId = response.headers["x-mailgun-request-id"];
  const { id } = readBody(response.text);
  if (isSuccess(response) && id) return { outcome: "accepted", providerMessageId: bareId(id), requestId };
  if ([400, 403].includes(response.status) && UNVERIFIED_DOMAIN.test(response.text))
    return { ...SENDER_REFUSED, requestId };
  const outcome = outcomeOf(response);
  return { outcome, requestId, waitMs: outcome === "throttled" ? waitOf(response, now) : null };
}
