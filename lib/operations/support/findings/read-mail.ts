import type { Context } from "@/lib/ledger/context";
import type { CloseReason } from "@/lib/policy/vocabulary";
import type { MailFacts } from "./facts";
import type { Reading } from "./finding";
import { readFailed } from "./read-failed";
import { readWaiting } from "./read-waiting";
import { LOOK_IN_SPAM, ONLY_THE_APP, theirMail, wasSentBefore, whenSent, yourMail } from "./telling";

const CLOSED: Record<CloseReason, string> = {
  not_allowed: "This installation mails only the addresses that its settings allow",
  cancelled: "It was cancelled",
  dismissed: "Someone closed it",
  lapsed: "It failed, and was closed when nobody had reviewed it in time",
  superseded: "A newer one took its place",
  verified: "They were verified through another",
};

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
    settled: true,
  };
}

function readClosed(facts: MailFacts): Reading {
  const { reason, inDoubt, evidence } = facts.delivery;
  const unsent = wasSentBefore(facts) ? "was not sent again" : "was not sent";
  const fate = inDoubt ? "may have been sent, and is not tried again" : evidence ? "did not arrive" : unsent;
  if (reason === "expired") {
    const reply = `Your ${yourMail(facts)} ${fate}, and has expired since. Please ask for a new one.`;
    return {
      tone: "bad",
      headline: `${theirMail(facts)} ${fate}, and has expired.`,
      advice: ONLY_THE_APP,
      reply,
      repairs: [],
    };
  }
  return {
    tone: facts.verification ? "warn" : "plain",
    headline: `${theirMail(facts)} ${fate}. ${CLOSED[reason as CloseReason] ?? "It was closed"}.`,
    advice: facts.notAllowed ? "Nothing can be sent to them from here." : "A closed message never goes by itself.",
    reply: `Your ${yourMail(facts)} ${fate}. ${reason === "superseded" ? "A newer one took its place." : "It was withdrawn on our side."}`,
    repairs: ["resend", "reopen"],
    settled: true,
  };
}

/** What became of one message, and what support should do. */
export function readMail(ctx: Context, facts: MailFacts): Reading {
  switch (facts.delivery.state) {
    case "accepted":
    case "delivered":
      return readSent(facts);
    case "pending_delivery":
    case "sending":
      return readWaiting(facts, ctx.clock.now());
    case "closed":
      return readClosed(facts);
    default:
      return readFailed(ctx, facts);
  }
}
