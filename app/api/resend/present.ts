import { z } from "zod";
import type { Outline } from "@/lib/intake/messages/outline";
import { listedMessageView } from "@/lib/ledger/messages/views";

const LAST_EVENTS = [
  "scheduled",
  "queued",
  "sent",
  "delivery_delayed",
  "delivered",
  "complained",
  "bounced",
  "suppressed",
  "failed",
  "canceled",
] as const;

const masked = z.array(z.string()).describe("Masked.");

export const emailView = z.object({
  object: z.literal("email"),
  id: z.uuid(),
  created_at: z.iso.datetime(),
  last_event: z.enum(LAST_EVENTS),
  scheduled_at: z.iso.datetime().nullable().describe("The time that was asked for, whatever came after."),
  from: z.string().nullable().describe("Null for secret mail, and once the content is removed."),
  subject: listedMessageView.shape.subject,
  to: masked,
  cc: masked.nullable(),
  bcc: masked.nullable(),
  reply_to: masked.nullable(),
  html: z.null(),
  text: z.null(),
  tags: z.array(z.object({ name: z.string(), value: z.string() })),
});

function lastEventOf({ message }: Outline, now: number): (typeof LAST_EVENTS)[number] {
  const { state, reason, round, attempts, events, nextAttemptAt } = message;
  const has = (wanted: string): boolean => events.some((event) => event.type === wanted && event.round === round);
  if (has("complained")) return "complained";
  switch (state) {
    case "pending_delivery":
      if (attempts.at(-1)?.outcome === "deferred") return "delivery_delayed";
      return attempts.length === 0 && Date.parse(nextAttemptAt ?? "") > now ? "scheduled" : "queued";
    case "sending":
    case "unconfirmed":
      return "queued";
    case "accepted":
      return has("deferred") ? "delivery_delayed" : "sent";
    case "delivered":
      return "delivered";
    case "undeliverable":
      return reason === "invalid_recipient" ? "bounced" : "suppressed";
    case "needs_review":
      return has("failed") ? "bounced" : "failed";
    case "closed":
      return reason === "dismissed" || reason === "lapsed" || message.inDoubt ? "failed" : "canceled";
  }
}

export function presentEmail(outline: Outline, now: number): z.output<typeof emailView> {
  const { message, from, replyToMasked, addresses } = outline;
  const listOf = (wanted: string): string[] | null => {
    const list = addresses.filter(({ kind }) => kind === wanted).map(({ addressMasked }) => addressMasked);
    return list.length > 0 ? list : null;
  };
  return {
    object: "email",
    id: message.id,
    created_at: message.createdAt,
    last_event: lastEventOf(outline, now),
    scheduled_at: message.sendAt,
    from,
    subject: message.subject,
    to: listOf("to") ?? [],
    cc: listOf("cc"),
    bcc: listOf("bcc"),
    reply_to: replyToMasked.length > 0 ? replyToMasked : null,
    html: null,
    text: null,
    tags: Object.entries(message.tags).map(([name, value]) => ({ name, value })),
  };
}
