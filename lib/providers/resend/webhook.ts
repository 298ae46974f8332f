import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { readBounce } from "@/lib/policy/bounce";
import type { EventType, Failure } from "@/lib/policy/vocabulary";
import { senderOf } from "../common/adapter";
import { eventOf, readEach, TAG_NAME, table, temporary, time } from "../common/events";
import { maybe, parseJson, text } from "../common/json";
import { isSameSecret } from "../common/signatures";
import type { Provider, ProviderEvent } from "../provider";

/** The names of webhooks after `email.`, which are also the values of `last_event`. */
export const typeOf = table<EventType>({
  queued: "accepted",
  scheduled: "accepted",
  sent: "accepted",
  delivered: "delivered",
  delivery_delayed: "deferred",
  bounced: "failed",
  failed: "failed",
  suppressed: "failed",
  canceled: "failed",
  complained: "complained",
});

const data = z.object({
  email_id: text,
  to: maybe(z.array(z.string())),
  tags: maybe(z.object({ [TAG_NAME]: text })),
  bounce: maybe(
    z.object({
      type: text,
      subType: text,
      message: text,
      diagnosticCode: maybe(z.union([z.array(text), z.string().transform((one) => [one])])),
    }),
  ),
  failed: maybe(z.object({ reason: text })),
  suppressed: maybe(z.object({ message: text })),
});
const push = z.object({ type: z.string(), created_at: time, data });

export function failureOf(label: string, { bounce, failed }: Partial<z.output<typeof data>> = {}): Failure | null {
  if (label === "suppressed") return "provider_suppressed";
  if (label !== "bounced") return /quota|domain/i.test(failed?.reason ?? "") ? "account" : "refused";
  if (!bounce) return null;
  if (bounce.type !== "Permanent") return "refused";
  if (/suppress/i.test(bounce.subType ?? "")) return "provider_suppressed";
  // `message` is Resend's own advice and names many causes, so only the server's words are read.
  const verdict = readBounce({ diagnostic: bounce.diagnosticCode?.join(" ") });
  return verdict ?? (bounce.subType === "NoEmail" ? "invalid_recipient" : null);
}

/** Whom an event is about, of the addresses that come with it. Only a mail that never left fails for all of them. */
export function addressesMeant(label: string, given: readonly string[]): (string | undefined)[] {
  const addresses = given.map((one) => senderOf(one).address);
  const isEveryones = addresses.length === 1 || label === "failed" || label === "canceled";
  return isEveryones && addresses.length > 0 ? addresses : [undefined];
}

/** Polling and the webhook give one key for what happens to an address only once and has no details to add. */
export const plainIdentity = (
  id: string | undefined,
  label: string,
  recipient?: string,
): (string | undefined)[] | null =>
  ["sent", "delivered", "complained"].includes(label) ? [id, label, recipient?.toLowerCase()] : null;

function toEvents(webhookId: string, { type, created_at, data }: z.output<typeof push>): ProviderEvent[] {
  const label = type.replace(/^email\./, "");
  const { bounce, failed, suppressed } = data;
  const serverSaid = bounce?.diagnosticCode?.join(" ");
  return addressesMeant(label, data.to ?? []).map((recipient, place) =>
    eventOf(plainIdentity(data.email_id, label, recipient) ?? (place === 0 ? [webhookId] : [webhookId, place]), {
      type: typeOf(label),
      label,
      failure: failureOf(label, data),
      caveat: bounce && bounce.type !== "Permanent" ? temporary(serverSaid) : undefined,
      providerMessageId: data.email_id,
      tag: data.tags?.[TAG_NAME],
      recipient,
      occurredAt: created_at,
      diagnostic: serverSaid || (bounce?.message ?? failed?.reason ?? suppressed?.message),
    }),
  );
}

/** The library's `verify` refuses an old timestamp. A repeat is harmless here, so we compare the signature alone. */
export function resendWebhook(secret: string): Provider["readWebhook"] {
  const signer = new Webhook(secret);
  return async ({ headers, body }) => {
    const id = headers.get("svix-id") ?? "";
    const signedAt = new Date(Number(headers.get("svix-timestamp")) * 1000);
    if (!id || Number.isNaN(signedAt.getTime())) return null;
    const expected = signer.sign(id, signedAt, body);
    const given = headers.get("svix-signature")?.split(" ") ?? [];
    if (!given.some((signature) => isSameSecret(signature, expected))) return null;
    return { events: readEach(parseJson(body.toString()), push).flatMap((one) => toEvents(id, one)) };
  };
}
