import type { SuppressionRow } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";
import { refuseLift } from "@/lib/operations/suppressions/lift";
import { type Cause, causesOf, isImported } from "@/lib/policy/suppression";
import type { MailFacts } from "./facts";
import { counted, type Finding, moment, type Repair } from "./finding";
import { yourMail } from "./telling";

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
function wordsFor(cause: Cause): Words {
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

function liftOf(ctx: Context, entry: SuppressionRow, retries: boolean): Repair {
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

/** A standing entry, with all the mail that it has stopped. */
export function suppressionFinding(ctx: Context, entry: SuppressionRow, stopped: readonly MailFacts[]): Finding {
  const causes = causesOf(entry);
  const { headline, advice, because, ask } = wordsFor(causes[0] ?? entry);
  const expired = stopped.filter(({ delivery }) => ctx.clock.now() >= delivery.expiresAt).length;
  const onlyNotices = causes.every(({ reason }) => reason === "unsubscribe");
  const covered = entry.stream ? `${entry.stream.replaceAll("_", " ")} mail` : onlyNotices ? "notices" : "mail";
  const [only] = stopped;
  const missed = stopped.length === 1 && only ? `your ${yourMail(only)} has` : `${stopped.length} emails have`;
  return {
    id: entry.id,
    tone: onlyNotices && stopped.length === 0 ? "warn" : "bad",
    headline: `${headline}, so we send them no ${covered}.`,
    advice: [
      stopped.length > 0 && `It has stopped ${counted(stopped.length, "email")}.`,
      expired > 0 && `A lift does not send the ${expired} that expired: you can deal with that here afterwards.`,
      advice,
    ]
      .filter(Boolean)
      .join(" "),
    reply: [
      `We have stopped sending you ${entry.stream || onlyNotices ? "some of our emails" : "email"}, because ${because}.`,
      stopped.length > 0 && `For that reason, ${missed} not reached you.`,
      ask,
    ]
      .filter(Boolean)
      .join(" "),
    messageIds: stopped.map(({ delivery }) => delivery.id),
    verificationId: stopped.find(({ verification }) => verification)?.verification?.id ?? null,
    nextAttemptAt: null,
    lastRepair: null,
    repairs: [liftOf(ctx, entry, stopped.length > expired)],
  };
}
