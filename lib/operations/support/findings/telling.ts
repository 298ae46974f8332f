import type { DeliveryRow } from "@/db/schema/messages";
import type { MailFacts } from "./facts";

// The parts that sentences about a message are made of.

export const hasArrived = ({ state }: DeliveryRow): boolean => state === "accepted" || state === "delivered";

/** The name of mail that lets someone into their account. */
function wayIn({ verification, delivery, earlier }: MailFacts): string | null {
  if (verification) return `${earlier && !hasArrived(delivery) ? "newest " : ""}confirmation email`;
  if (!delivery.secret) return null;
  return delivery.template === "password-reset" ? "password reset email" : "sign-in email";
}

/** For support: "Their shipment-status email (ORD-1042)". */
export function theirMail(facts: MailFacts): string {
  const { delivery, reference } = facts;
  if (wayIn(facts)) return `Their ${wayIn(facts)}`;
  const kind = delivery.template ?? delivery.stream;
  const whose = delivery.kind === "cc" || delivery.kind === "bcc" ? "Their copy of the" : "Their";
  return `${whose} ${kind.replaceAll("_", " ")} email${reference ? ` (${reference})` : ""}`;
}

/** For the recipient, who knows no template: "email about ORD-1042". */
export function yourMail(facts: MailFacts): string {
  return wayIn(facts) ?? (facts.reference ? `email about ${facts.reference}` : "email");
}

/** When this round went to the provider. After a lost reply, only the span of the requests is known. */
export function whenSent({ delivery, attempts, moment }: MailFacts): string {
  const mayHaveGone = attempts.filter(
    ({ round, outcome }) => round === delivery.round && (outcome === "accepted" || outcome === "unknown" || !outcome),
  );
  const [first, last] = [mayHaveGone[0], mayHaveGone.at(-1)].map((attempt) => attempt && moment(attempt.startedAt));
  if (!first) return "";
  return first === last ? ` on ${first}` : ` between ${first} and ${last}`;
}

/** A provider took it in an earlier round. */
export const wasSentBefore = ({ delivery, attempts, events }: MailFacts): boolean =>
  attempts.some(({ round, outcome }) => round < delivery.round && outcome === "accepted") &&
  !events.some(({ round, failure }) => round === delivery.round - 1 && failure !== null);

/** Not said to someone whose address is suppressed, or was until a lift. */
export const notYours = ({ addressIsSuspect }: MailFacts): string =>
  addressIsSuspect ? "" : " Nothing is wrong with your address.";

export const LOOK_IN_SPAM = "If it is not in your inbox, please look in your spam folder and search for our name.";

export const ONLY_THE_APP = "Have them ask for a new one in the app: sign-in mail is not kept.";
