import { z } from "zod";
import { lenient, maybe, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { type Reading, SENDER_REFUSED, waitUntil } from "../http/reply";

const readErrors = lenient({ errors: maybe(z.array(z.object({ message: text }))) });

export function readSendgridReply(response: HttpResponse, now: number): Reading {
  const { status, headers } = response;
  const { errors = [] } = readErrors(response.text);
  // Only 202 queues a mail; a 200 is the validating sandbox mode. The id header may be missing.
  if (status === 202 && errors.length === 0) return { outcome: "accepted", providerMessageId: headers["x-message-id"] };
  if (status === 429) return { waitMs: waitUntil(Number(headers["x-ratelimit-reset"]) * 1000, response, now) };
  // These come as 401 and 403, like a bad key.
  const says = (words: RegExp): boolean =>
    status >= 400 && status < 500 && errors.some(({ message = "" }) => words.test(message));
  if (says(/verified sender identity/i)) return SENDER_REFUSED;
  return says(/credits exceeded/i) ? { outcome: "account" } : {};
}
