import { formatForElsewhere, formatMoment } from "@/components/format";
import type { Tone } from "@/components/ui/badge";
import { REASONS } from "@/components/words";
import type { MessageView } from "@/lib/ledger/views";
import type { Person } from "@/lib/operations/support/person";
import type { CaseView } from "@/lib/operations/support/stuck";

export type Remedy = "lift" | "send_again" | "new_link";

interface Reading {
  tone: Tone;
  happened: string;
  todo: string;
  /** For the ticket. It promises nothing that has not been done. */
  reply: string;
  /** The likeliest first. */
  remedies: Remedy[];
}

/** The mail that a ticket is most likely about. */
interface Focus {
  message: MessageView;
  verification: CaseView | undefined;
  blocking: Person["suppressions"];
}

export type Situation = Reading & Focus;

function focusOf({ messages, verifications, suppressions }: Person, messageId: string | null): Focus | null {
  const live = verifications.find(({ final, status }) => !final && status !== "expired");
  const byId = (id: string | null | undefined): MessageView | undefined =>
    messages.find((message) => message.id === id);
  const message =
    byId(messageId) ??
    byId(live?.delivery.messageId) ??
    messages.find(({ state }) => state !== "closed") ??
    messages[0];
  if (!message) return null;
  return {
    message,
    verification: verifications.find(({ id }) => id === message.verificationId),
    blocking: suppressions.filter(({ stream }) => stream === null || stream === message.stream),
  };
}

function readEnded({ status, reason, final, verifiedAt }: CaseView): Reading | null {
  if (status === "verified") {
    const happened = `They verified this address at ${formatMoment(verifiedAt ?? "", "short")}.`;
    return {
      tone: "good",
      happened,
      todo: "Nothing is left to do here. If they cannot sign in, the cause is in the app.",
      reply: "Your address is already confirmed, so you need no further email. Please try signing in.",
      remedies: [],
    };
  }
  if (final) {
    const happened =
      status === "rejected"
        ? `This verification was rejected: ${reason}`
        : "The account has started another verification, so these links no longer work.";
    return {
      tone: "plain",
      happened,
      todo: "Search for the account id to see whether there is a newer one. Only the app can start another.",
      reply: "That confirmation link is no longer valid. Please use the newest email from us, or sign up again.",
      remedies: [],
    };
  }
  if (status !== "expired") return null;
  return {
    tone: "warn",
    happened: "Their link expired before they used it.",
    todo: "Send a new link.",
    reply: "Your confirmation link has expired. We can send you a new one; please use it as soon as it arrives.",
    remedies: ["new_link"],
  };
}

function readSuppressed({ blocking }: Focus, mail: string): Reading {
  const has = (reason: string): boolean => blocking.some((entry) => entry.reason === reason);
  if (has("complaint") || has("unsubscribe")) {
    return {
      tone: "bad",
      happened: `They ${has("complaint") ? "reported our mail as spam" : "unsubscribed"}, so we no longer send them this kind of mail.`,
      todo: `Lift it only if they ask for mail again.${has("complaint") ? " A complaint needs an admin." : ""}`,
      reply:
        "We stopped emailing you after a message from us was marked as unwanted. If you would like our emails again, just reply to say so.",
      remedies: ["lift"],
    };
  }
  if (has("invalid_recipient")) {
    return {
      tone: "bad",
      happened: "Their mail server said that this mailbox does not exist, so the address is suppressed.",
      todo: "Check the spelling against the ticket. If it is right and the mailbox works now, lift the suppression. If it is mistyped, they must correct it in the app.",
      reply: `We sent your ${mail}, but your mail provider told us that the address does not exist. Could you check its spelling in your account? If it is right, tell us and we will send it again.`,
      remedies: ["lift"],
    };
  }
  return {
    tone: "bad",
    happened: "Someone on our side suppressed this address.",
    todo: "Read the notes for the reason before you lift it.",
    reply: "Email to your address is switched off on our side. We are checking why, and will come back to you.",
    remedies: ["lift"],
  };
}

function readMessage({ state, reason, changedAt, createdAt }: MessageView, mail: string): Reading {
  const ourFault = `Your ${mail} has been held up by a problem on our side. Nothing is wrong with your address, and you do not need to do anything.`;
  const sent = `We sent your ${mail} on ${formatForElsewhere(createdAt)}. If it is not in your inbox, please look in your spam folder and search for our name. If it is not there either, tell us and we will send it again.`;
  switch (state) {
    case "delivered":
      return {
        tone: "good",
        happened: `Their ${mail} was delivered to their mail server.`,
        todo: "Ask them to look in spam. If it is not there, send it again.",
        reply: sent,
        remedies: ["send_again", "new_link"],
      };
    case "accepted":
      return {
        tone: "accent",
        happened: `The provider accepted their ${mail} at ${formatMoment(changedAt, "short")}, and has reported no delivery.`,
        todo: "Give it a few minutes and ask them to look in spam, then send it again.",
        reply: sent,
        remedies: ["send_again", "new_link"],
      };
    case "pending_delivery":
    case "sending":
      return {
        tone: "warn",
        happened: `Their ${mail} has not gone out yet.`,
        todo: "It is queued and goes by itself. Its timeline says what it waits for.",
        reply: `Your ${mail} is in our queue and has not gone out yet. You do not need to do anything.`,
        remedies: [],
      };
    case "unconfirmed":
      return {
        tone: "warn",
        happened: `Their ${mail} may have been sent: the provider's reply was lost.`,
        todo: "If they have not got it, send it again. At worst they get two.",
        reply: ourFault,
        remedies: ["send_again", "new_link"],
      };
    case "closed":
      return {
        tone: "plain",
        happened: `Their ${mail} was closed. ${reason ? REASONS[reason].meaning : ""}`,
        todo: "A closed message is never sent, so they need a new one.",
        reply: `Your ${mail} was withdrawn on our side. If you still need it, tell us and we will arrange a new one.`,
        remedies: ["new_link"],
      };
    default: {
      const { meaning, remedy = "The address is not suppressed any more, so send it again." } =
        REASONS[reason ?? "refused"];
      const turnedAway = `We sent your ${mail}, but your mail provider turned it away. Please check that your mailbox is not full and does not block us, then tell us and we will send it again.`;
      return {
        tone: "bad",
        happened: `Their ${mail} did not arrive. ${meaning}`,
        todo: remedy,
        reply: reason === "refused" ? turnedAway : ourFault,
        remedies: reason === "expired" ? ["new_link"] : ["send_again", "new_link"],
      };
    }
  }
}

/** What happened to one of a person's messages, and what support should do. Without an id it picks the likeliest. */
export function situationOf(person: Person, messageId: string | null = null): Situation | null {
  const focus = focusOf(person, messageId);
  if (!focus) return null;
  const { message, verification, blocking } = focus;
  const mail = verification ? "confirmation email" : "email";
  const ended = verification?.final || blocking.length === 0 ? verification && readEnded(verification) : null;
  const reading = ended ?? (blocking.length > 0 ? readSuppressed(focus, mail) : readMessage(message, mail));
  return { ...focus, ...reading, remedies: reading.remedies.filter((remedy) => remedy !== "new_link" || verification) };
}

/** Whether lifting the suppression leaves this message to be sent. */
export const awaitsRetry = ({ state, expiresAt }: MessageView): boolean =>
  (state === "undeliverable" || state === "needs_review") && Date.parse(expiresAt) > Date.now();
