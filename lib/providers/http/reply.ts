import { storableId } from "@/lib/base/redact";
import { LONGEST_WAIT_MS, parseHttpDate, parseRetryAfter } from "@/lib/policy/retry-after";
import type { Outcome } from "@/lib/policy/vocabulary";
import type { Reply } from "../provider";
import type { Exchange, HttpResponse } from "./client";
import { saysCutOff } from "./gateway";

/** More than enough for any answer to a send, and for the part of it that is stored. */
export const SEND_REPLY_BYTES = 64 * 1024;

/** What an adapter can read from a response. Whatever it leaves out follows from the status and `Retry-After`. */
export type Reading = Partial<Omit<Reply, "status" | "body">>;

/** This sender or its domain is not verified, or not allowed. The account's other senders may be. */
export const SENDER_REFUSED = { outcome: "account", scope: "sender" } as const;

/** What a status means by itself. A 2xx is `unknown` until an adapter finds the provider's acceptance in it. */
function outcomeOfStatus(status: number): Outcome {
  if (status === 429) return "throttled";
  if (status === 503 || status === 408) return "unavailable";
  // A 303 points to the result of a request that was carried out.
  if (status < 300 || status === 303 || status >= 500) return "unknown";
  // Any other redirect means a wrong `baseUrl`, which is no fault of this message.
  if (status < 400 || status === 402) return "account";
  return status === 401 || status === 403 ? "auth" : "invalid_request";
}

export const isSuccess = ({ status }: HttpResponse): boolean => status >= 200 && status < 300;

export function retryAfterOf({ headers }: HttpResponse, now: number): number | null {
  const value = headers["retry-after"];
  return value === undefined ? null : parseRetryAfter(value, now, headers.date);
}

/** The wait until a time on the provider's clock, which its `Date` header gives. Null if that time is not ahead. */
export function waitUntil(time: number, { headers }: HttpResponse, now: number): number | null {
  const waitMs = Math.ceil(time - (parseHttpDate(headers.date ?? "", now) ?? now));
  return waitMs > 0 ? Math.min(waitMs, LONGEST_WAIT_MS) : null;
}

export function replyWithoutAnswer(outcome: Outcome, body: string): Reply {
  return { outcome, status: null, body, requestId: null, providerMessageId: null, waitMs: null };
}

export function toReply(exchange: Exchange, now: number, read: (response: HttpResponse) => Reading): Reply {
  if (exchange.status === null) {
    return exchange.left
      ? replyWithoutAnswer("unknown", `The request left, but no reply came: ${exchange.cause}`)
      : replyWithoutAnswer("unavailable", `The request never left: ${exchange.cause}`);
  }
  const reading = read(exchange);
  const outcome =
    exchange.status === 503 && saysCutOff(exchange.text)
      ? "unknown"
      : (reading.outcome ?? outcomeOfStatus(exchange.status));
  return {
    outcome,
    status: exchange.status,
    body: exchange.text,
    requestId: reading.requestId ?? null,
    providerMessageId: outcome === "accepted" ? storableId(reading.providerMessageId) : null,
    // Guard: a refusal carries the wait that it asks for.
    waitMs: outcome === "accepted" ? null : (retryAfterOf(exchange, now) ?? reading.waitMs ?? null),
    ...(reading.scope && { scope: reading.scope }),
    ...(reading.keyConflict && { keyConflict: true }),
    ...(reading.statedRate && { statedRate: reading.statedRate }),
    ...(reading.items && { items: reading.items }),
  };
}
