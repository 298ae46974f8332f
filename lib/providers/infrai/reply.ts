import { z } from "zod";
import type { Outcome } from "@/lib/policy/vocabulary";
import { table } from "../common/events";
import { lenient, maybe, text } from "../common/json";
import type { HttpResponse } from "../http/client";
import { isSuccess, type Reading, SENDER_REFUSED } from "../http/reply";

const readEnvelope = lenient({
  ok: maybe(z.boolean()),
  data: maybe(z.object({ message_id: text, email_id: text, id: text })),
  error: maybe(z.object({ code: text, message: text })),
  metadata: maybe(z.object({ request_id: text })),
});

// No code is known for a bad or suppressed recipient, so no reply suppresses.
const outcomeOfCode = table<Outcome>({
  UNAUTHORIZED: "auth",
  SCOPE_INSUFFICIENT: "auth",
  KEY_REVOKED: "auth",
  INSUFFICIENT_CREDIT: "account",
  PRO_REQUIRED: "account",
  BYOK_TRIAL_EXPIRED: "account",
  WALLET_CAP_EXCEEDED: "account",
  KYC_REQUIRED: "account",
  TOPUP_2FA_REQUIRED: "account",
  MODULE_NOT_AVAILABLE_IN_REGION: "account",
  IDEMPOTENCY_KEY_REQUIRED: "invalid_request",
  IDEMPOTENCY_CONFLICT: "invalid_request",
  RATE_LIMIT_USER: "throttled",
  RATE_LIMIT_IP: "throttled",
  VENDOR_QUOTA_EXCEEDED: "throttled",
  VENDOR_DOWN: "unavailable",
  MAINTENANCE: "unavailable",
  // It comes as a 503, but the upstream vendor may have sent the mail.
  VENDOR_TIMEOUT: "unknown",
});

/** No code is documented for this, so it is known by its words, in the code or the message. */
const UNVERIFIED_SENDER = /(sender|domain|from).{0,80}(not[ _]|un)verified|unverified[ _](sender|domain|from)/i;

export const isInfraiError = (text: string): boolean => readEnvelope(text).error?.code !== undefined;

export function readInfraiReply(response: HttpResponse): Reading {
  const { ok, data, error, metadata } = readEnvelope(response.text);
  const providerMessageId = data?.message_id ?? data?.email_id ?? data?.id;
  const requestId = metadata?.request_id;
  if (isSuccess(response) && ok && providerMessageId) return { outcome: "accepted", providerMessageId, requestId };
  const isRefusal = response.status >= 400 && response.status < 500 && !outcomeOfCode(error?.code);
  if (isRefusal && UNVERIFIED_SENDER.test(`${error?.code} ${error?.message}`)) return { ...SENDER_REFUSED, requestId };
  const keyConflict = response.status === 409 || error?.code === "IDEMPOTENCY_CONFLICT";
  return { outcome: outcomeOfCode(error?.code), requestId, keyConflict };
}
