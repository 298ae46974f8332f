import { scheduledFor } from "@/lib/policy/gate";
import type { Obstacle } from "../waiting";
import type { MailFacts } from "./facts";
import type { Reading } from "./finding";
import { notYours, theirMail, wasSentBefore, yourMail } from "./telling";

const OBSTACLES: Record<Obstacle, string> = {
  app_paused: "This app's mail is paused. It does not go until on-call resumes it.",
  stream_paused: "This kind of mail is paused. It does not go until on-call resumes it.",
  template_paused: "Its template is paused. It does not go until on-call resumes it.",
  provider_paused: "Its provider is paused. It does not go until on-call resumes it.",
  provider_held: "Its provider is failing. It goes if the provider recovers before it expires.",
  sender_held: "The provider refuses the address that it is sent from. It does not go until on-call mends that.",
};

/** Mail that is queued or in flight. Only what nothing stands in the way of is said to go by itself. */
export function readWaiting(facts: MailFacts, now: number): Reading {
  const { delivery, obstacle, attempts, coveredBy, moment } = facts;
  const mail = yourMail(facts);
  const dueAt = delivery.dueAt ?? now;
  const isEarly = now < scheduledFor(delivery);
  const untried = isEarly ? "is scheduled, and has not gone out yet" : "has not gone out yet";
  const stands = delivery.inDoubt
    ? "may have gone out, and is waiting for another try"
    : wasSentBefore(facts)
      ? "is waiting to be sent again"
      : untried;
  const say = (tone: Reading["tone"], advice: string, reply: string): Reading => ({
    tone,
    headline: `${theirMail(facts)} ${stands}.`,
    advice,
    reply: `Your ${mail} ${stands}. ${reply}`,
    repairs: [],
    // A suppression that would stop it has a case of its own.
    settled: isEarly && !delivery.secret && dueAt < delivery.expiresAt,
  });
  const heldUp = `It is held up on our side.${notYours(facts)}`;

  if (delivery.state === "sending") {
    const reply = `Your ${mail} is being sent now.`;
    return {
      ...say("accent", "The provider has not answered yet.", ""),
      headline: `${theirMail(facts)} is being sent.`,
      reply,
    };
  }
  if (coveredBy.length > 0)
    return say(
      "bad",
      "It will not go while the address is suppressed.",
      "Email to your address is switched off on our side.",
    );
  if (Math.max(now, dueAt) >= delivery.expiresAt) return say("bad", "It expires before it can go.", heldUp);
  if (obstacle) return say("warn", OBSTACLES[obstacle], heldUp);

  const last = attempts.at(-1)?.outcome;
  if (last === "deferred") {
    const advice = "Their mail server asked us to come back later. We keep trying by ourselves.";
    return say("warn", advice, "Your mail provider asked us to try later, and we keep trying.");
  }
  if (last && last !== "accepted" && delivery.spentAttempts > 0)
    return say(
      "warn",
      "The last try failed at our provider. We try again by ourselves.",
      `We keep trying.${notYours(facts)}`,
    );
  const when = dueAt > now ? `It is due to go on ${moment(dueAt)}.` : "It is in our queue.";
  return say(
    "accent",
    isEarly ? `It goes by itself on ${moment(dueAt)}.` : "It is queued, and goes by itself.",
    `${when} You do not need to do anything.`,
  );
}
