import type { Outcome } from "@/lib/policy/vocabulary";
import { recipientsOf } from "../common/adapter";
import { table } from "../common/events";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED } from "../http/reply";
import type { Mail, Reply } from "../provider";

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

const PARTLY_SENT = /^Message OK, but will not deliver to these inactive addresses:(.*)/is;

export function readPostmarkReply(response: HttpResponse): Reading {
  const { ErrorCode, MessageID, Message = "" } = readPostmarkBody(response.text);
  const { status } = response;
  // "Message accepted, but delivery may be delayed" comes with no code.
  if (isSuccess(response) && (ErrorCode ?? "0") === "0" && MessageID)
    return { outcome: "accepted", providerMessageId: MessageID };
  // The status that comes with this text is not documented, and the others have their mail in any case.
  if (PARTLY_SENT.test(Message)) return { outcome: "accepted", providerMessageId: MessageID };
  if (status === 429 || status >= 500) return {};
  // A network filter in front of the API answers 403 with a page.
  if (status === 403 && ErrorCode === undefined) return { outcome: "account" };
  if (ErrorCode === "400" || ErrorCode === "401" || /sender signature/i.test(Message)) return SENDER_REFUSED;
  return { outcome: outcomeOfCode(ErrorCode) };
}

/** Postmark mails the others when some addresses are on its list, and names those only in its reply's text. */
export function withInactive(reply: Reply, mail: Mail): Reply {
  const listed = mail.recipients && PARTLY_SENT.exec(readPostmarkBody(reply.body).Message ?? "")?.[1];
  if (!listed) return reply;
  const named = listed.toLowerCase().split(/\.?(?:[\s,]+|$)/);
  const own: Reply = { ...reply, outcome: "provider_suppressed", providerMessageId: null };
  const inactive = recipientsOf(mail).filter(({ address }) => named.includes(address.toLowerCase()));
  return { ...reply, refused: inactive.map(({ address }) => ({ address, reply: own })) };
}
