import type { VerificationRow } from "@/db/schema/verifications";
import { type CodeLock, MOST_WRONG } from "@/lib/intake/verifications/code-lock";
import { wasRejectedByHand } from "@/lib/policy/verification";
import type { MailFacts } from "./facts";
import type { Reading } from "./finding";
import { hasArrived, LOOK_IN_SPAM, wasSentBefore, whenSent } from "./telling";

function readEnded(verification: VerificationRow, { proof, movedTo, moment }: MailFacts): Reading {
  const { reason, verifiedAt } = verification;
  const ended = { tone: "plain", repairs: [], settled: true } satisfies Partial<Reading>;
  if (verifiedAt !== null) {
    return {
      ...ended,
      tone: "good",
      headline: `They verified this address on ${moment(verifiedAt)}.`,
      advice: "Nothing is left to confirm. Any reset or sign-in mail that the app asked for is among their messages.",
      reply: "Your address is already confirmed, so you need no further confirmation email. Please try signing in.",
    };
  }
  if (wasRejectedByHand(verification)) {
    return {
      ...ended,
      headline: `This verification was rejected: ${reason}`,
      advice: "Only the app can start another.",
      reply: `That confirmation ${proof} is no longer valid. Please sign up again.`,
    };
  }
  return {
    ...ended,
    headline: `The account has started another verification${movedTo ? `, at ${movedTo.addressMasked}` : ""}, so these ${proof}s no longer work.`,
    advice: movedTo ? "They have changed their address, and this one needs nothing." : "The newer one counts.",
    reply: `That confirmation ${proof} is no longer valid, because ${movedTo ? "your account now has another address" : "you have asked for a newer one"}.`,
  };
}

function readLocked(lock: CodeLock, { moment }: MailFacts): Reading {
  if (lock.of === "code") {
    return {
      tone: "warn",
      headline: `Their code is locked, after ${MOST_WRONG.ofACode} wrong tries.`,
      advice: "Even the right code is refused now. They need a new one, and only the newest works.",
      reply:
        "Your confirmation code was locked after too many wrong tries. You need a new one, and only the code in the newest email works.",
      repairs: ["resend"],
    };
  }
  const until = moment(lock.until);
  return {
    tone: "bad",
    headline: `No code works for this address until ${until}, after ${MOST_WRONG.ofAMailboxInADay} wrong tries in a day.`,
    advice: "A new code would be refused too. Until then only a link will work, which the app must ask for.",
    reply: `Too many wrong codes were tried for your address, so no code will work until ${until}. Until then, it can be confirmed only with a link.`,
    repairs: [],
  };
}

const hasFailed = ({ delivery: { state, reason } }: MailFacts): boolean =>
  state === "undeliverable" || (state === "needs_review" && reason !== "expired");

function readExpired(facts: MailFacts, mail: Reading): Reading {
  const { delivery, proof, earlier } = facts;
  const need = `They need a new ${proof}.`;
  if (hasFailed(facts) && !delivery.inDoubt) {
    return {
      ...mail,
      headline: `${mail.headline} Its ${proof} has expired since.`,
      advice: `${mail.cause ?? ""} ${mail.cause ? `After that, they need a new ${proof}.` : need}`.trim(),
      repairs: [...mail.repairs.filter((repair) => repair === "lift"), "resend"],
    };
  }
  if (hasArrived(delivery) || earlier || wasSentBefore(facts)) {
    const when = hasArrived(delivery) ? whenSent(facts) : "";
    const reply = `We sent your confirmation email${when}, and its ${proof} has expired since. You need a new one.`;
    const headline = `Their ${proof} expired before they used it.`;
    return { tone: "warn", headline, advice: need, reply, repairs: ["resend"] };
  }
  const fate = delivery.inDoubt ? "may never have been sent" : delivery.evidence ? "never arrived" : "was never sent";
  return {
    tone: "bad",
    headline: `Their confirmation email ${fate}, and its ${proof} has expired.`,
    advice: need,
    reply: `Your confirmation email ${fate}, and its ${proof} has expired since. You need a new one.`,
    repairs: ["resend"],
  };
}

/** What is said of the newest mail must not be taken for all of them. */
function withEarlier(mail: Reading, { earlier, proof, moment }: MailFacts, now: number): Reading {
  if (!earlier) return mail;
  const sent = moment(earlier.acceptedAt);
  if (proof === "code" || now >= earlier.expiresAt)
    return { ...mail, advice: `${mail.advice} An earlier one was sent on ${sent}, and its ${proof} no longer works.` };
  return {
    ...mail,
    advice: `${mail.advice} An earlier one was sent on ${sent}, and its link still works.`,
    reply: `${mail.reply} The link in the one that went on ${sent} still works. ${LOOK_IN_SPAM}`,
  };
}

/** How a verification stands. `mail` is what became of its newest message. */
export function readVerification(verification: VerificationRow, facts: MailFacts, mail: Reading, now: number): Reading {
  if (verification.final) return readEnded(verification, facts);
  const { lock } = facts;
  if (lock?.of === "mailbox" || (lock && !hasFailed(facts))) return readLocked(lock, facts);
  if (now >= verification.expiresAt) return readExpired(facts, mail);
  if (!hasArrived(facts.delivery)) return withEarlier({ ...mail, settled: false }, facts, now);
  return { ...mail, advice: `They have not confirmed yet. ${mail.advice}` };
}
