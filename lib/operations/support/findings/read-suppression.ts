import type { SuppressionRow } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";
import { refuseLift } from "@/lib/operations/suppressions/lift";
import { type Cause, causesOf, isImported } from "@/lib/policy/suppression";
import type { MailFacts } from "./facts";
import { counted, type Moment, type Reading, type Repair } from "./finding";
import { theirMail, yourMail } from "./telling";

interface Words {
  headline: string;
  advice: string;
  /** Completes "We have stopped sending you email, because …". */
  because: string;
  ask: string;
}

const IF_THEY_ASK = "Lift it only if they ask for mail again.";
const SAY_SO = "If you would like our emails again, just reply to say so.";

/** What we only read in a list is told as that, and not as something that the person or their server did. */
function wordsFor(cause: Cause, moment: Moment): Words {
  const lister = isImported(cause) ? "An imported list has" : cause.source === "person" ? "Someone here listed" : null;
  const listed = (as: string): string | null => lister && `${lister} this address as ${as}`;
  const onRecord = lister && "our records say that";
  switch (cause.reason) {
    case "complaint":
      return {
        headline: listed("having complained") ?? "They reported our mail as spam",
        advice: `${IF_THEY_ASK} A complaint needs an admin.`,
        because: `${onRecord ?? ""} an email from us was marked as unwanted`.trim(),
        ask: SAY_SO,
      };
    case "unsubscribe":
      return {
        headline: listed("unsubscribed") ?? "They unsubscribed",
        advice: IF_THEY_ASK,
        because: onRecord ? `${onRecord} you unsubscribed` : `you unsubscribed on ${moment(cause.createdAt)}`,
        ask: SAY_SO,
      };
    case "invalid_recipient":
      return {
        headline: listed("one that does not exist") ?? "Their mail server said that this mailbox does not exist",
        advice:
          "Check the spelling against the ticket. If it is right and the mailbox works now, lift the suppression. If it is mistyped, they must correct it in the app.",
        because: `${onRecord ?? "your mail provider told us that"} the address does not exist`,
        ask: "Could you check its spelling in your account, and tell us if it is right?",
      };
    case "manual":
      return {
        headline: listed("blocked") ?? "This address is blocked",
        advice: "Read its causes and the notes before you lift it.",
        because: "your address is blocked on our side",
        ask: "",
      };
  }
}

/** A standing entry, with all the mail that it has stopped. */
export interface Blockage {
  entry: SuppressionRow;
  stopped: MailFacts[];
  /** Whoever signed up with this address has changed to another. */
  wasCorrected: boolean;
}

const canStillGo = ({ delivery }: MailFacts, now: number): boolean =>
  now < delivery.expiresAt && !(delivery.secret && delivery.evidence);

export function liftOf(ctx: Context, { entry, stopped }: Blockage): Repair {
  const retries = stopped.some((mail) => canStillGo(mail, ctx.clock.now()));
  const refusal = ctx.actor.permissions.includes("support")
    ? refuseLift(ctx, entry)?.message
    : "Your role cannot do this.";
  const wasTheirWish = causesOf(entry).some(({ reason }) => reason === "complaint" || reason === "unsubscribe");
  return {
    action: "lift",
    label: retries ? "Lift the suppression and retry" : "Lift the suppression",
    allowed: refusal === undefined,
    why: refusal ?? null,
    needs: [],
    confirm: wasTheirWish ? "They did not want this mail. Go on only if they have asked for it again." : null,
    done: "Lifted.",
    request: { method: "DELETE", path: `/suppressions/${entry.id}?retry=true&version=${entry.version}` },
  };
}

const sentences = (...parts: (string | false)[]): string => parts.filter(Boolean).join(" ");

/** `told` is the stopped mail that the reply speaks of. */
export function readSuppression(
  { entry, stopped, wasCorrected }: Blockage,
  told: readonly MailFacts[],
  moment: Moment,
  now: number,
): Reading {
  const causes = causesOf(entry);
  const { headline, advice, because, ask } = wordsFor(causes[0] ?? entry, moment);
  const dead = stopped.filter((mail) => !canStillGo(mail, now)).length;
  const onlyNotices = causes.every(({ reason }) => reason === "unsubscribe");
  const isLeftBehind = wasCorrected && stopped.length === 0 && causes[0]?.reason === "invalid_recipient";
  const settled = onlyNotices || isLeftBehind;
  const covered = entry.stream ? `${entry.stream.replaceAll("_", " ")} mail` : onlyNotices ? "notices" : "mail";
  const [only] = told;
  const missed = told.length === 1 && only ? `your ${yourMail(only)} has` : `${told.length} emails have`;
  return {
    tone: settled ? "plain" : "bad",
    headline: `${headline}, so we send them no ${covered}.`,
    advice: sentences(
      stopped.length > 0 && `It has stopped ${counted(stopped.length, "email")}.`,
      dead > 0 && `A lift does not send the ${dead} that expired: you can deal with that here afterwards.`,
      isLeftBehind ? "They have corrected their address since, so this needs nothing." : advice,
    ),
    cause: advice,
    reply: sentences(
      `We have stopped sending you ${entry.stream || onlyNotices ? "some of our emails" : "email"}, because ${because}.`,
      told.length > 0 && `For that reason, ${missed} not reached you.`,
      !isLeftBehind && ask,
    ),
    repairs: ["lift"],
    settled,
  };
}

/** The same entry, as the cause of one message's case. */
export function readStopped(blockage: Blockage, facts: MailFacts, now: number): Reading {
  const reading = readSuppression(blockage, [facts], facts.moment, now);
  const fate = facts.delivery.reason === "invalid_recipient" ? "bounced" : "was stopped";
  return { ...reading, headline: `${theirMail(facts)} ${fate}. ${reading.headline}` };
}
