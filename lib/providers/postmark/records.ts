import { z } from "zod";
import { readBounce } from "@/lib/policy/bounce";
import type { EventType, Failure } from "@/lib/policy/vocabulary";
import { eventOf, TAG_NAME, table, temporary, time } from "../common/events";
import { maybe, text } from "../common/json";
import type { ProviderEvent } from "../provider";

export const metadata = maybe(z.object({ [TAG_NAME]: text }));

/** A webhook of any kind, or an item of the bounce list. */
export const record = z.object({
  RecordType: text,
  Type: text,
  MessageID: text,
  Metadata: metadata,
  Email: text,
  Recipient: text,
  Details: text,
  BouncedAt: time,
  DeliveredAt: time,
  ChangedAt: time,
  ReceivedAt: time,
  SuppressSending: maybe(z.boolean()),
  SuppressionReason: text,
  Origin: text,
});
export type PostmarkRecord = z.output<typeof record>;

const HARD = ["HardBounce", "BadEmailAddress"];

const typeOf = table<EventType>({
  Delivery: "delivered",
  Transient: "deferred",
  SpamComplaint: "complained",
  Unsubscribe: "unsubscribed",
  HardBounce: "failed",
  BadEmailAddress: "failed",
  SoftBounce: "failed",
  DnsError: "failed",
  Blocked: "failed",
  DMARCPolicy: "failed",
  SpamNotification: "failed",
  VirusNotification: "failed",
  SMTPApiError: "failed",
  TemplateRenderingFailed: "failed",
  ManuallyDeactivated: "failed",
});

function failureOf(label: string, diagnostic: string | undefined): Failure | null {
  if (HARD.includes(label)) return readBounce({ diagnostic });
  return label === "ManuallyDeactivated" ? "provider_suppressed" : "refused";
}

function caveatOf(label: string, diagnostic: string | undefined): ProviderEvent["caveat"] {
  // A filter's notice about mail that arrived. Its details are not a refusal.
  if (label === "SpamNotification") return "temporary_bare";
  return label === "SoftBounce" || label === "DnsError" ? temporary(diagnostic) : undefined;
}

const isOptOut = ({ SuppressSending, SuppressionReason, Origin }: PostmarkRecord): boolean =>
  SuppressSending === true && SuppressionReason === "ManualSuppression" && Origin === "Recipient";

export function toEvent(one: PostmarkRecord): ProviderEvent {
  const label = one.Type ?? one.RecordType ?? "unknown";
  const type = isOptOut(one) ? "unsubscribed" : typeOf(label);
  const recipient = one.Email ?? one.Recipient;
  const at = one.BouncedAt ?? one.DeliveredAt ?? one.ChangedAt ?? one.ReceivedAt;
  // Not the bounce's own id, which is 64 bits and may not survive as a JavaScript number.
  return eventOf([one.MessageID, label, recipient?.toLowerCase(), type === "delivered" ? null : at], {
    type,
    label,
    failure: failureOf(label, one.Details),
    caveat: caveatOf(label, one.Details),
    providerMessageId: one.MessageID,
    tag: one.Metadata?.[TAG_NAME],
    recipient,
    occurredAt: at,
    diagnostic: one.Details,
  });
}
