import type { Outcome } from "@/lib/policy/vocabulary";
import { senderOf } from "../common/adapter";
import { table } from "../common/events";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED } from "../http/reply";
import type { Mail } from "../provider";

const readBody = lenient({ MessageId: text, __type: text });

// Nearly every error is a 400, so the name and the text decide.
const outcomeOfName = table<Outcome>({
  TooManyRequestsException: "throttled",
  Throttling: "throttled",
  ThrottlingException: "throttled",
  RequestThrottled: "throttled",
  LimitExceededException: "account",
  SendingPausedException: "account",
  AccountSuspendedException: "account",
  NotFoundException: "account",
  AccessDeniedException: "auth",
  UnrecognizedClientException: "auth",
  InvalidSignatureException: "auth",
  ExpiredTokenException: "auth",
});

/** In the sandbox a recipient must be verified too. The reply lists the identities that are not. */
function blamesOnlyRecipient(text: string, { from, to }: Pick<Mail, "from" | "to">): boolean {
  const listed = text.toLowerCase().split(/[\s"<>,:]+/);
  return listed.includes(to.toLowerCase()) && !listed.includes(senderOf(from).address.toLowerCase());
}

export function readSesReply(response: HttpResponse, mail?: Mail): Reading {
  const { status, headers, text } = response;
  const requestId = headers["x-amzn-requestid"];
  const { MessageId, __type } = readBody(text);
  if (isSuccess(response) && MessageId) return { outcome: "accepted", providerMessageId: MessageId, requestId };
  if (status >= 500) return { requestId };
  if (/daily message quota exceeded/i.test(text)) return { outcome: "account", requestId };
  if (/address (is )?not verified/i.test(text))
    return { outcome: "account", scope: mail && blamesOnlyRecipient(text, mail) ? "message" : "sender", requestId };
  // A name may come as `namespace#Name:url`.
  const name = (headers["x-amzn-errortype"] ?? __type)?.split(":")[0]?.split("#").at(-1);
  if (name === "MailFromDomainNotVerifiedException") return { ...SENDER_REFUSED, requestId };
  // An IAM policy may allow some identities and not others.
  if (name === "AccessDeniedException" && text.includes(":identity/"))
    return { outcome: "auth", scope: "sender", requestId };
  return { outcome: outcomeOfName(name), requestId };
}
