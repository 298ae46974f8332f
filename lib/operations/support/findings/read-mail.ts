import type { VerificationRow } from "@/db/schema/verifications";
import type { Context } from "@/lib/ledger/context";
import { wasRejectedByHand } from "@/lib/policy/verification";
import type { CloseReason } from "@/lib/policy/vocabulary";
import type { MailFacts } from "./facts";
import { moment, type Reading } from "./finding";
import { readFailed } from "./read-failed";
import { readWaiting } from "./read-waiting";
import { LOOK_IN_SPAM, theirMail, whenSent, yourMail } from "./telling";

const CLOSED: Record<CloseReason, string> = {
  not_allowed: "This installation mails only the addresses that its settings allow",
  cancelled: "It was cancelled",
  dismissed: "Someone closed it",
  superseded: "A newer one took its place",
  verified: "They were verified through another",
};

const ONLY_THE_APP = "Have them ask for a new one in the app: secret mail is not kept.";
const ASK_AGAIN = "Please ask for a new one.";

function readEnded(verification: VerificationRow, { proof }: MailFacts): Reading {
  const { reason, verifiedAt } = verification;
  if (verifiedAt !== null) {
    return {
      tone: "good",
      headline: `They verified this address on ${moment(verifiedAt)}.`,
      advice: "If they cannot sign in, the cause is in the app.",
      reply: "Your address is already confirmed, so you need no further confirmation email. Please try signing in.",
      repairs: [],
    };
  }
  const rejected = wasRejectedByHand(verification);
  return {
    tone: "plain",
    headline: rejected
      ? `This verification was rejected: ${reason}`
      : `The account has started another verification, so these ${proof}s no longer work.`,
    advice: "Search for the account id to see whether there is a newer one. Only the app can start another.",
    reply: `That confirmation ${proof} is no longer valid. Please ${rejected ? "sign up again" : "look for a newer email from us, or sign up again"}.`,
    repairs: [],
  };
}

function readExpiredLink(facts: MailFacts): Reading {
  const { evidence, inDoubt, state } = facts.delivery;
  const { proof } = facts;
  const advice = `They need a new ${proof}.`;
  const repairs: Reading["repairs"] = ["resend"];
  if (state === "accepted" || state === "delivered") {
    const reply = `We sent your confirmation email${whenSent(facts)}, and its ${proof} has expired since. You need a new one.`;
    return { tone: "warn", headline: `Their ${proof} expired before they used it.`, advice, reply, repairs };
  }
  const fate = inDoubt ? "may never have been sent" : evidence === null ? "was never sent" : "never arrived";
  return {
    tone: "bad",
    headline: `Their confirmation email ${fate}, and its ${proof} has expired.`,
    advice,
    reply: `Your confirmation email ${fate}, and its ${proof} has expired since. You need a new one.`,
    repairs,
  };
}

function readSent(facts: MailFacts): Reading {
  const delivered = facts.delivery.state === "delivered";
  const { secret } = facts.delivery;
  const look = facts.lastRepair ? "Give it a few minutes, then ask them to look in spam." : "Ask them to look in spam.";
  const otherwise = secret ? ONLY_THE_APP.toLowerCase() : "send it again.";
  return {
    tone: delivered ? "good" : "accent",
    headline: `${theirMail(facts)} ${delivered ? "was delivered to their mail server" : "was sent, and no delivery has been reported"}.`,
    advice: facts.lastRepair && !secret ? look : `${look} If it is not there, ${otherwise}`,
    reply: `We sent your ${yourMail(facts)}${whenSent(facts)}${delivered ? ", and your mail provider accepted it" : ""}. ${LOOK_IN_SPAM}`,
    repairs: secret ? ["resend"] : ["retry", "resend"],
  };
}

function readClosed(facts: MailFacts): Reading {
  const { reason, inDoubt, evidence } = facts.delivery;
  const fate = inDoubt ? "may have been sent, and is not tried again" : evidence ? "did not arrive" : "was not sent";
  if (reason === "expired") {
    const reply = `Your ${yourMail(facts)} ${fate}, and has expired since. ${ASK_AGAIN}`;
    return {
      tone: "warn",
      headline: `${theirMail(facts)} ${fate}, and has expired.`,
      advice: ONLY_THE_APP,
      reply,
      repairs: [],
    };
  }
  return {
    tone: facts.verification?.messageId === facts.delivery.id ? "warn" : "plain",
    headline: `${theirMail(facts)} ${fate}. ${CLOSED[reason as CloseReason] ?? "It was closed"}.`,
    advice: "A closed message never goes by itself.",
    reply: `Your ${yourMail(facts)} ${fate}. ${reason === "superseded" ? "A newer one took its place." : "It was withdrawn on our side."}`,
    repairs: ["resend", "reopen"],
  };
}

export const hasExpiredLink = ({ verification, delivery }: MailFacts, now: number): boolean =>
  verification?.messageId === delivery.id && now >= verification.expiresAt;

/** What became of one message, and what support should do. */
export function readMail(ctx: Context, facts: MailFacts): Reading {
  const now = ctx.clock.now();
  if (facts.verification?.final) return readEnded(facts.verification, facts);
  if (hasExpiredLink(facts, now)) return readExpiredLink(facts);
  switch (facts.delivery.state) {
    case "accepted":
    case "delivered":
      return readSent(facts);
    case "pending_delivery":
    case "sending":
      return readWaiting(facts, now);
    case "closed":
      return readClosed(facts);
    default:
      return readFailed(ctx, facts);
  }
}
