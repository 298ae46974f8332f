import { Webhook } from "standardwebhooks";
import { SendledgerError } from "./error";
import type { WebhookEvent } from "./types";

/** A fetch `Headers`, or Node's `request.headers`. */
export type WebhookHeaders = Headers | Record<string, string | string[] | undefined>;

const isIterable = (headers: WebhookHeaders): headers is Headers => Symbol.iterator in headers;

/**
 * Gives the event if Sendledger signed these very bytes within the last five minutes, and otherwise throws
 * `invalid_signature`. Pass the body as it came: JSON that was parsed and written again will not match.
 */
export function verifyWebhook(body: string | Uint8Array, headers: WebhookHeaders, secret: string): WebhookEvent {
  const entries = isIterable(headers) ? [...headers] : Object.entries(headers);
  // Outside the `try`, because a bad secret is the app's fault and not the request's.
  const webhook = new Webhook(secret);
  try {
    return webhook.verify(body, Object.fromEntries(entries.map(([name, value]) => [name, `${value}`]))) as WebhookEvent;
  } catch (cause) {
    throw new SendledgerError("This webhook's signature is missing, wrong or too old.", {
      code: "invalid_signature",
      cause,
    });
  }
}
