import type { Context } from "@/lib/ledger/context";
import { refusalIn } from "@/lib/policy/refusal";
import type { MessageReason } from "@/lib/policy/vocabulary";
import { streamOf } from "@/lib/settings/settings";
import type { MailFacts } from "./facts";
import type { Reading } from "./finding";
import { LOOK_IN_SPAM, notYours, theirMail, wasSentBefore, whenSent, yourMail } from "./telling";

const ON_CALL = { advice: "Tell on-call: until they mend it, it would fail again.", needsOnCall: true } as const;
const OUTAGE = { because: "our provider kept failing", advice: "It does not go by itself. Send it again." };

interface Cause extends Pick<Reading, "advice" | "needsOnCall"> {
  /** Completes "was not sent, because …". */
  because: string;
}

/** Failures that are ours. */
const OURS: Partial<Record<MessageReason, Cause>> = {
  attempts_exhausted: OUTAGE,
  deadline_exceeded: OUTAGE,
  retry_after_too_long: { ...OUTAGE, because: "our provider asked for a longer wait than we allow" },
  auth: { because: "our provider refused our credentials", ...ON_CALL },
  account: { because: "our account at the provider could not send it", ...ON_CALL },
  invalid_request: { because: "our provider refused it as it was written", ...ON_CALL },
  unroutable: {
    because: "its stream or provider has left the settings",
    advice: "Tell on-call. It goes by itself only if they put that back before it expires.",
    needsOnCall: true,
  },
  expired: { because: "it expired before it could go", advice: "Send it now, if it still matters to them." },
  reopened: { because: "it was cancelled, and someone has reopened it", advice: "Send it, or close it again." },
};

const WHOLE: Reading["repairs"] = ["retry", "resend", "close"];

function readUnsure(ctx: Context, facts: MailFacts): Reading {
  const { state, stream } = facts.delivery;
  const resends = state === "unconfirmed" && streamOf(ctx.settings, stream).whenUnsure === "resend";
  return {
    tone: "warn",
    headline: `${theirMail(facts)} may have been sent: the provider's reply was lost.`,
    advice: resends
      ? "Sendledger is looking for it, and may send it once more by itself."
      : "It is not repeated by itself. If they have not got it, send it again: at worst they get two.",
    reply: `We tried to send your ${yourMail(facts)}${whenSent(facts)}, and cannot tell whether it went. ${LOOK_IN_SPAM}`,
    repairs: ["retry", "resend", "mark_sent", "close"],
  };
}

/** It was stopped by a suppression, and none stands here any more. */
function readFreed(facts: MailFacts): Reading {
  const { delivery, stoppedBy } = facts;
  const lift = stoppedBy.at(-1)?.lift;
  const keeping = lift?.providers.filter(({ lifted }) => !lifted) ?? [];
  const bounced = delivery.reason === "invalid_recipient";
  const said = {
    tone: "bad",
    headline: `${theirMail(facts)} ${bounced ? "bounced: their mail server said that the mailbox does not exist" : "was not sent, because the address was suppressed"}.`,
    reply: bounced
      ? `Your ${yourMail(facts)} did not arrive, because your mail provider told us that the address does not exist.`
      : `Your ${yourMail(facts)} was not sent, because email to your address was switched off on our side.`,
  } as const;
  if (lift?.dueAt != null) {
    const then = lift.retryWaiting ? "It is retried when they have." : "Send it again when they have.";
    const advice = `The suppression is lifted here, but the providers have not confirmed that for their own lists. ${then}`;
    return { ...said, tone: "warn", advice, repairs: [] };
  }
  if (keeping.length > 0 || delivery.reason === "provider_suppressed") {
    const answers = keeping.map(({ provider, why }) => ` ${provider}: ${why}`).join("");
    const advice = `The provider has the address on its own list, and drops mail to it. Ask on-call to take it off there, and then send it again.${answers}`;
    return { ...said, advice, cause: advice, needsOnCall: true, repairs: WHOLE };
  }
  const now =
    facts.coveredBy.length > 0
      ? "That was lifted, and a newer suppression stands."
      : "The address is not suppressed now.";
  return { ...said, advice: `${now} This does not go by itself.`, repairs: WHOLE };
}

/** Mail that is in doubt, in review or undeliverable. */
export function readFailed(ctx: Context, facts: MailFacts): Reading {
  const { delivery, attempts } = facts;
  const { state, reason, inDoubt } = delivery;
  const [theirs, yours] = [theirMail(facts), yourMail(facts)];
  if (state === "unconfirmed" || reason === "outcome_unknown" || inDoubt) return readUnsure(ctx, facts);
  if (state === "undeliverable" || reason === "provider_suppressed") return readFreed(facts);

  if (reason === "refused") {
    const { because, mender, remedy, told } = refusalIn(delivery.round, facts);
    return {
      tone: "bad",
      headline: `${theirs} was turned away, because ${because}.`,
      advice: remedy,
      cause: remedy,
      needsOnCall: mender === "us",
      reply: `We sent your ${yours}${whenSent(facts)}, but your mail provider turned it away, because ${told}`,
      repairs: WHOLE,
    };
  }
  const fate = `was not sent${wasSentBefore(facts) ? " again" : ""}`;
  if (reason === "content_erased") {
    return {
      tone: "warn",
      headline: `${theirs} ${fate}, because the person that it was about has been erased, and its content with them.`,
      advice: "Nothing failed, and it can no longer be sent. If it still matters, the app must send a new one.",
      reply: `Your ${yours} ${fate}. It was withdrawn on our side.${notYours(facts)}`,
      repairs: ["close"],
    };
  }
  if (reason === "deadline_exceeded" && attempts.at(-1)?.outcome === "deferred") {
    return {
      tone: "bad",
      headline: `${theirs} ${fate}, because their mail server kept asking us to come back later.`,
      advice: "We have stopped trying. Ask whether their mail works and has room, and then send it again.",
      reply: `Your ${yours} has not reached you, because your mail provider kept putting it off. Please check that your mailbox works and has room, and tell us.`,
      repairs: WHOLE,
    };
  }
  const cause: Cause = (reason && OURS[reason]) ?? OUTAGE;
  const recovers =
    cause === OUTAGE && !delivery.recovered && streamOf(ctx.settings, delivery.stream).recovery === "automatic";
  return {
    tone: "bad",
    headline: `${theirs} ${fate}, because ${cause.because}.`,
    advice: recovers ? "It is tried once more when the provider recovers, unless it has expired." : cause.advice,
    ...(cause.needsOnCall && { cause: cause.advice, needsOnCall: true }),
    reply: `Your ${yours} ${fate}, because of a problem on our side.${notYours(facts)}`,
    repairs: WHOLE,
  };
}
