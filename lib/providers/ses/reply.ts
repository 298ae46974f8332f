import type { Outcome } from "@/lib/policy/vocabulary";
import { table } from "../common/events";
import { lenient, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading } from "../http/reply";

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
  MailFromDomainNotVerifiedException: "account",
  NotFoundException: "account",
  AccessDeniedException: "auth",
  UnrecognizedClientException: "auth",
  InvalidSignatureException: "auth",
  ExpiredTokenException: "auth",
});

export function readSesReply(response: HttpResponse): Reading {
  const { status, headers, text } = response;
  const requestId = headers["x-amzn-requestid"];
  const { MessageId, __type } = readBody(text);
  if (isSuccess(response) && MessageId) return { outcome: "accepted", providerMessageId: MessageId, requestId };
  if (status >= 500) return { requestId };
  if (/daily message quota exceeded|address (is )?not verified/i.test(text)) return { outcome: "account", requestId };
  // A name may come as `namespace#Name:url`.
  const name = (headers["x-amzn-errortype"] ?? __type)?.split(":")[0]?.split("#").at(-1);
  return { outcome: outcomeOfName(name), requestId };
}
