import type { MessageReason, MessageState, Outcome, StatusClass, SuppressionReason } from "@/lib/policy/vocabulary";
import type { Tone } from "./ui/badge";

// The ledger's vocabulary in the reader's language. Each table is complete, so a new word cannot reach a screen untold.

export const STATES: Record<MessageState, { label: string; tone: Tone }> = {
  pending_delivery: { label: "Waiting", tone: "plain" },
  sending: { label: "Sending", tone: "accent" },
  unconfirmed: { label: "Unconfirmed", tone: "warn" },
  accepted: { label: "Accepted", tone: "accent" },
  delivered: { label: "Delivered", tone: "good" },
  undeliverable: { label: "Undeliverable", tone: "bad" },
  needs_review: { label: "Needs review", tone: "warn" },
  closed: { label: "Closed", tone: "plain" },
};

export const REASONS: Record<MessageReason, { label: string; meaning: string; remedy?: string }> = {
  attempts_exhausted: {
    label: "Out of attempts",
    meaning: "Every allowed attempt failed.",
    remedy: "Retry once the provider is well, or through another provider.",
  },
  deadline_exceeded: {
    label: "Out of time",
    meaning: "The attempts and their waits used up the time allowed.",
    remedy: "Retry once the provider is well, or through another provider.",
  },
  retry_after_too_long: {
    label: "Asked to wait too long",
    meaning: "The provider asked for a longer wait than the stream allows.",
    remedy: "A retry keeps to that wait. Another provider can send at once.",
  },
  outcome_unknown: {
    label: "May have been sent",
    meaning: "The provider's reply was lost, and no evidence has come since.",
    remedy: "Look in the provider's own log. A retry may deliver a second copy.",
  },
  auth: {
    label: "Key refused",
    meaning: "The provider refused our credentials.",
    remedy: "Put a working key in the settings, reload them, then retry.",
  },
  account: {
    label: "Account blocked",
    meaning: "The account at the provider is out of credit or quota, or is suspended.",
    remedy: "Settle it with the provider, then retry.",
  },
  invalid_request: {
    label: "Bad request",
    meaning: "The provider refused the mail as written.",
    remedy: "Read the reply, mend the template or the sender, then re-render.",
  },
  provider_suppressed: {
    label: "Blocked by provider",
    meaning: "The address is on the provider's own suppression list.",
    remedy: "Lift it there and retry, or suppress it here too.",
  },
  refused: {
    label: "Refused",
    meaning: "A mail server turned it away, and nobody was suppressed.",
    remedy: "Each message's page names the cause. Retry when that is gone.",
  },
  expired: {
    label: "Expired",
    meaning: "The message expired before it could be sent.",
    remedy: "Retry a notice with a new expiry if it still matters, or close it. A link needs a new one.",
  },
  reopened: {
    label: "Reopened",
    meaning: "It was cancelled before it was sent, and a person has reopened it.",
    remedy: "Retry it to send it, or close it again.",
  },
  content_erased: {
    label: "Content erased",
    meaning: "The person that it was about was erased before this copy was sent, and its content with them.",
    remedy: "Close it. If it still matters, the app must send a new one.",
  },
  unroutable: {
    label: "No route",
    meaning: "Its stream or provider is no longer in the settings of any running process.",
    remedy: "Put it back in the settings and the mail goes by itself, or retry with another stream or provider.",
  },
  invalid_recipient: {
    label: "No such mailbox",
    meaning: "The mailbox does not exist, by the word of its own mail server.",
  },
  suppressed: { label: "Suppressed", meaning: "The address is suppressed, so nothing was sent." },
  cancelled: { label: "Cancelled", meaning: "It was cancelled before it was sent." },
  not_allowed: { label: "Not allowed", meaning: "The address is not under recipients.allow, so nothing was sent." },
  superseded: { label: "Superseded", meaning: "A newer message took its place." },
  dismissed: { label: "Dismissed", meaning: "A person closed it." },
  lapsed: { label: "Closed unreviewed", meaning: "Nobody dealt with it in the time that its stream allows." },
  verified: { label: "Already verified", meaning: "The address was verified through another message." },
};

/** `told` follows the provider's name. */
export const OUTCOMES: Record<Outcome, { label: string; told: string; tone: Tone }> = {
  accepted: { label: "Accepted", told: "accepted it", tone: "good" },
  throttled: { label: "Throttled", told: "asked us to slow down", tone: "warn" },
  deferred: { label: "Deferred", told: "said that this recipient's server wants it later", tone: "warn" },
  unavailable: { label: "Unavailable", told: "was unavailable", tone: "warn" },
  unknown: { label: "No clear reply", told: "gave no clear reply, so it may have been sent", tone: "warn" },
  invalid_recipient: { label: "No such mailbox", told: "said that the mailbox does not exist", tone: "bad" },
  refused: { label: "Refused", told: "refused it", tone: "bad" },
  auth: { label: "Key refused", told: "refused our credentials", tone: "bad" },
  account: { label: "Account blocked", told: "said that our account cannot send", tone: "bad" },
  provider_suppressed: {
    label: "Blocked by provider",
    told: "has the address on its own suppression list",
    tone: "bad",
  },
  invalid_request: { label: "Bad request", told: "refused the mail as written", tone: "bad" },
};

export const STATUS_CLASSES: Record<StatusClass, string> = {
  "429": "429",
  "4xx": "4xx",
  "5xx": "5xx",
  no_reply: "No reply",
  bounce: "Bounce",
};

export const SUPPRESSIONS: Record<SuppressionReason, string> = {
  invalid_recipient: "No such mailbox",
  complaint: "Spam complaint",
  unsubscribe: "Unsubscribed",
  manual: "Added by hand",
};

const ACTIONS: Record<string, string> = {
  "message.retry": "retried a message",
  "message.rerender": "re-rendered a message",
  "message.close": "closed a message",
  "message.lapse": "closed a message that nobody had reviewed",
  "message.reopen": "reopened a message",
  "message.mark_sent": "recorded a message as sent",
  "message.suppress": "suppressed the address",
  "verification.resend": "asked for a new link",
  "verification.confirm": "confirmed the address",
  "verification.complete": "reported the address as confirmed",
  "verification.reject": "rejected the verification",
  "verification.take": "took the case",
  "verification.release": "gave the case back",
  "suppression.add": "suppressed the address",
  "suppression.lift": "lifted a suppression",
  "suppression.unsubscribe": "unsubscribed",
  "suppression.resubscribe": "subscribed again",
  "suppression.reveal": "revealed the address",
  "person.reveal": "revealed the address",
  "person.note": "left a note",
};

/** An audit row as a sentence. An action with no wording is shown by its name. */
export function tellAction({
  actorName,
  action,
  method,
}: {
  actorName: string;
  action: string;
  method?: "code";
}): string {
  const deed = method === "code" ? "asked for a new code" : ACTIONS[action];
  return deed ? `${actorName} ${deed}` : `${actorName}: ${action}`;
}

/** `Object.entries` for the tables above, keeping the type of their keys. */
export const entriesOf = <Key extends string, Value>(table: Record<Key, Value>): [Key, Value][] =>
  Object.entries(table) as [Key, Value][];
