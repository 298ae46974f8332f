import { DAY, HOUR, iso } from "@/lib/base/clock";
import { asksTheApp } from "@/lib/intake/verifications/resend";
import type { Context } from "@/lib/ledger/context";
import { hasCopies } from "@/lib/ledger/messages/copies";
import { holderOf } from "../take";
import type { MailFacts } from "./facts";
import type { Reading, Repair } from "./finding";

type Draft = Pick<Repair, "label" | "done"> & { warning?: string; body?: object };

function retryDraft(
  { clock }: Context,
  { delivery, verification, proof, attempts, moment }: MailFacts,
  needs: string[],
): Draft {
  const [repeats, renews] = [needs.includes("acceptDuplicateRisk"), needs.includes("expiresAt")];
  // On the hour, so that the request stays the same from one reading of the page to the next.
  const expiresAt = iso(Math.ceil(clock.now() / HOUR) * HOUR + DAY);
  const mayHaveGone = delivery.evidence !== null || delivery.inDoubt;
  const isRepeat = mayHaveGone || (attempts.length > 0 && !renews);
  return {
    label: !isRepeat ? "Send it now" : verification ? `Send the same ${proof} again` : "Send it again",
    done: "Queued to be sent.",
    warning: renews ? `It expired on ${moment(delivery.expiresAt)}, so what it says may be out of date.` : undefined,
    // They have asked for the mail, and the button says "again": that is the consent to a second copy.
    body: { ...(repeats && { acceptDuplicateRisk: true }), ...(renews && { expiresAt }) },
  };
}

const DRAFTS = {
  close: { label: "Close it", done: "Closed.", warning: "It will not be sent. It can be reopened." },
  reopen: { label: "Reopen it", done: "Reopened. It can now be sent." },
  mark_sent: {
    label: "It arrived",
    done: "Recorded as sent.",
    warning: "Record it as sent only if they have it, or the provider's own log shows it.",
  },
} satisfies Record<string, Draft>;

function draftOf(ctx: Context, facts: MailFacts, action: Exclude<Repair["action"], "lift">, needs: string[]): Draft {
  const { verification, proof } = facts;
  switch (action) {
    case "retry":
      return retryDraft(ctx, facts, needs);
    case "reject":
      return {
        label: "Reject…",
        done: "Rejected.",
        warning: `Its ${proof}s stop working for good, and the app is told.`,
      };
    case "resend":
      return verification && asksTheApp(ctx, verification)
        ? { label: "Ask the app for a new link", done: "Asked for a new link." }
        : { label: `Send a new ${proof}`, done: `A new ${proof} is queued to be sent.` };
    default:
      return DRAFTS[action];
  }
}

/** Who else it would touch, and what a colleague has done that would make this one too many. */
function warningsOf(ctx: Context, facts: MailFacts, action: Repair["action"]): string[] {
  const sends = action === "retry" || action === "resend";
  const { delivery, verification, lastRepair, proof, companions, moment } = facts;
  const holder = verification && holderOf(ctx, verification);
  const failedSince = delivery.state === "needs_review" || delivery.state === "undeliverable";
  const sent = lastRepair?.action === "verification.resend" ? `asked for a new ${proof}` : "sent it again";
  const others = companions === 1 ? "1 other address" : `${companions} other addresses`;
  return [
    companions > 0 && action === "mark_sent" ? `This also applies to ${others}, since they were in the same mail.` : [],
    holder && !holder.isYou ? `${holder.name} is working on this one.` : [],
    sends && lastRepair && (!failedSince || lastRepair.subjectId !== delivery.id)
      ? `${lastRepair.actorName} already ${sent} on ${moment(lastRepair.createdAt)}.`
      : [],
  ].flat();
}

/** The fields that this page has no control for. */
const BEYOND_SUPPORT = ["stream", "provider"];

/** The API takes such a resend, but its mail would be stopped. */
function whyFutile({ notAllowed, coveredBy }: MailFacts): string | null {
  if (notAllowed) return "This installation mails only the addresses that its settings allow, and theirs is not one.";
  return coveredBy.length > 0 ? "The recipient is suppressed. Lift the suppression first." : null;
}

const MEND_FIRST = "Go on only if on-call has mended the cause. Until then it would fail again.";

function repairOf(
  ctx: Context,
  facts: MailFacts,
  action: Exclude<Repair["action"], "lift">,
  { needsOnCall }: Reading,
): Repair[] {
  const { delivery, verification } = facts;
  const offer = facts.offers.find((one) => one.action === action);
  const ofLink = action === "resend" || action === "reject";
  const subject = ofLink ? verification : delivery;
  // A sign-up is ended by rejecting it.
  if (!offer || !subject || (verification && action === "close")) return [];
  if (action === "reopen" && !offer.allowed) return [];

  const draft = draftOf(ctx, facts, action, offer.needs);
  const futile = action === "resend" ? whyFutile(facts) : null;
  const mendFirst = needsOnCall && (action === "retry" || action === "resend") ? MEND_FIRST : [];
  const allowed = offer.allowed && !futile && !offer.needs.some((field) => BEYOND_SUPPORT.includes(field));
  const why = futile ?? offer.why;
  return [
    {
      action,
      label: draft.label,
      allowed,
      why: allowed ? null : why,
      needs: action === "reject" ? offer.needs : [],
      confirm: [mendFirst, ...warningsOf(ctx, facts, action), draft.warning ?? []].flat().join(" ") || null,
      done: draft.done,
      request: {
        method: "POST",
        path: `/${ofLink ? "verifications" : "messages"}/${subject.id}/${action.replace("_", "-")}`,
        body: {
          version: subject.version,
          ...(!ofLink && verification && { verificationVersion: verification.version }),
          ...(hasCopies(delivery) && { withoutCopies: true }),
          ...draft.body,
        },
      },
    },
  ];
}

/** Each repair as the very request that makes it, with the versions of all that its case is made of. */
export function repairsOf(ctx: Context, facts: MailFacts, reading: Reading): Repair[] {
  const isLive = facts.verification?.final === false;
  return [...reading.repairs, ...(isLive ? (["reject"] as const) : [])].flatMap((action) =>
    action === "lift" ? [] : repairOf(ctx, facts, action, reading),
  );
}
