import type { Outcome } from "@/lib/policy/vocabulary";
import { table } from "../common/events";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED } from "../http/reply";

export const readPostmarkBody = lenient({ ErrorCode: text, MessageID: text, Message: text });

// These look like HTTP statuses and are not. Nearly all come under 422.
const outcomeOfCode = table<Outcome>({
  10: "auth",
  1480: "auth",
  100: "unavailable",
  300: "invalid_request",
  402: "invalid_request",
  403: "invalid_request",
  409: "invalid_request",
  411: "invalid_request",
  406: "provider_suppressed",
  405: "account",
  412: "account",
  413: "account",
  422: "account",
  1235: "account",
  1236: "account",
});

export function readPostmarkReply(response: HttpResponse): Reading {
  const { ErrorCode, MessageID, Message = "" } = readPostmarkBody(response.text);
  const { status } = response;
  // "Message accepted, but delivery may be delayed" comes with no code.
  if (isSuccess(response) && (ErrorCode ?? "0") === "0" && MessageID)
    return { outcome: "accepted", providerMessageId: MessageID };
  if (status === 429 || status >= 500) return {};
  // A network filter in front of the API answers 403 with a page.
  if (status === 403 && ErrorCode === undefined) return { outcome: "account" };
  if (ErrorCode === "400" || ErrorCode === "401" || /sender signature/i.test(Message)) return SENDER_REFUSED;
  return { outcome: outcomeOfCode(ErrorCode) };
}
