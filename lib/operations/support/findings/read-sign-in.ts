import type { MailFacts } from "./facts";
import type { Reading } from "./finding";
import { ONLY_THE_APP, yourMail } from "./telling";

/** A reset, a sign-in link or a code that has not arrived. `mail` is what became of it. */
export function readSignIn(facts: MailFacts, mail: Reading, now: number): Reading {
  const { state, evidence, expiresAt } = facts.delivery;
  if (state === "pending_delivery" || state === "sending" || state === "unconfirmed") return mail;
  if (facts.wasAskedAgain) {
    return {
      tone: "plain",
      headline: mail.headline,
      advice: "They have asked for another since, and that one counts.",
      reply: `You have asked for a newer ${yourMail(facts)} since, so that one is no longer needed.`,
      repairs: ["close"],
      settled: true,
    };
  }
  if (state === "closed" || (evidence === null && now < expiresAt)) return mail;
  return {
    ...mail,
    advice: `${mail.cause ?? ""} ${ONLY_THE_APP}`.trim(),
    reply: `${mail.reply} You will need to ask for a new one.`,
    repairs: mail.repairs.filter((repair) => repair === "lift" || repair === "close"),
  };
}
