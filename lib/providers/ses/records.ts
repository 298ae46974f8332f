import { z } from "zod";
import { readBounce } from "@/lib/policy/bounce";
import type { Failure } from "@/lib/policy/vocabulary";
import { type EventFields, eventOf, TAG_NAME, temporary, time } from "../common/events";
import { maybe, parseJson, text } from "../common/json";
import type { ProviderEvent } from "../provider";

const recipients = z.array(z.object({ emailAddress: z.string(), status: text, diagnosticCode: text }));
const bounce = z.object({ timestamp: time, bounceType: text, bounceSubType: text, bouncedRecipients: recipients });
const record = z.object({
  eventType: text,
  notificationType: text,
  mail: z.object({
    messageId: z.string(),
    timestamp: time,
    destination: maybe(z.array(z.string())),
    tags: maybe(z.record(z.string(), z.array(z.string()))),
  }),
  delivery: maybe(z.object({ timestamp: time, recipients: z.array(z.string()), smtpResponse: text })),
  deliveryDelay: maybe(z.object({ timestamp: time, delayedRecipients: recipients })),
  bounce: maybe(bounce),
  complaint: maybe(
    z.object({
      timestamp: time,
      complainedRecipients: recipients,
      complaintSubType: text,
      complaintFeedbackType: text,
    }),
  ),
  reject: maybe(z.object({ reason: text })),
});

function failureOf(
  { bounceType, bounceSubType = "" }: z.output<typeof bounce>,
  { status, diagnosticCode }: z.output<typeof recipients>[number],
): Failure | null {
  // A transient bounce is final too: SES has stopped trying.
  if (bounceType !== "Permanent") return "refused";
  if (/suppress/i.test(bounceSubType)) return "provider_suppressed";
  return (
    readBounce({ status, diagnostic: diagnosticCode }) ?? (bounceSubType === "NoEmail" ? "invalid_recipient" : null)
  );
}

/** One finding for each recipient that the record names. */
function findingsOf(label: string, one: z.output<typeof record>): Omit<EventFields, "label">[] {
  const { delivery, deliveryDelay, bounce, complaint } = one;
  if (delivery) {
    const { recipients, timestamp: occurredAt, smtpResponse: diagnostic } = delivery;
    return recipients.map((recipient) => ({ type: "delivered", recipient, occurredAt, diagnostic }));
  }
  if (deliveryDelay) {
    return deliveryDelay.delayedRecipients.map(({ emailAddress: recipient, diagnosticCode: diagnostic }) => ({
      type: "deferred",
      recipient,
      occurredAt: deliveryDelay.timestamp,
      diagnostic,
    }));
  }
  if (bounce) {
    return bounce.bouncedRecipients.map((to) => ({
      type: "failed",
      failure: failureOf(bounce, to),
      caveat: bounce.bounceType === "Permanent" ? undefined : temporary(to.diagnosticCode),
      recipient: to.emailAddress,
      occurredAt: bounce.timestamp,
      diagnostic: to.diagnosticCode ?? `${bounce.bounceType} bounce: ${bounce.bounceSubType}`,
    }));
  }
  if (complaint) {
    const wasNotSent = /suppress/i.test(complaint.complaintSubType ?? "");
    const report = complaint.complaintFeedbackType === "not-spam" ? "other" : "complained";
    const named = complaint.complainedRecipients.map(({ emailAddress }) => emailAddress);
    // Most mailbox providers do not say who complained, and SES then lists everyone whom the mail had there.
    return (wasNotSent || named.length === 1 ? named : [undefined]).map((recipient) => ({
      type: wasNotSent ? "failed" : report,
      failure: "provider_suppressed",
      recipient,
      occurredAt: complaint.timestamp,
    }));
  }
  if (label === "Reject" || label === "Rendering Failure") {
    const { destination = [] } = one.mail;
    return (destination.length > 1 ? destination : [undefined]).map((recipient) => ({
      type: "failed",
      failure: "invalid_request",
      recipient,
      diagnostic: one.reject?.reason,
    }));
  }
  return label === "Send" ? [{ type: "accepted", occurredAt: one.mail.timestamp }] : [{ type: "other" }];
}

/** The events in one SES record. SES also publishes plain text, to test a topic, and that holds none. */
export function eventsInRecord(json: string): ProviderEvent[] {
  const one = record.safeParse(parseJson(json)).data;
  if (!one) return [];
  const label = one.eventType ?? one.notificationType ?? "unknown";
  const { messageId, tags } = one.mail;
  return findingsOf(label, one).map((finding) =>
    eventOf([messageId, label, finding.recipient, finding.occurredAt], {
      ...finding,
      label,
      providerMessageId: messageId,
      tag: tags?.[TAG_NAME]?.[0],
    }),
  );
}
