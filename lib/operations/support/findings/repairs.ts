import { DAY, HOUR, iso } from "@/lib/base/clock";
import { asksTheApp } from "@/lib/intake/verifications/resend";
import type { Context } from "@/lib/ledger/context";
import { holderOf } from "../take";
import type { MailFacts } from "./facts";
import { moment, type Repair } from "./finding";

type Draft = Pick<Repair, "label" | "done"> & { warning?: string; body?: object };

function retryDraft({ clock }: Context, { delivery, verification }: MailFacts, needs: string[]): Draft {
  const [repeats, renews] = [needs.includes("acceptDuplicateRisk"), needs.includes("expiresAt")];
  // On the hour, so that the request stays the same from one reading of the page to the next.
  const expiresAt = iso(Math.ceil(clock.now() / HOUR) * HOUR + DAY);
  const wasTried = delivery.attemptCount > 0;
  return {
    label: !wasTried ? "Send it now" : verification ? "Send the same link again" : "Send it again",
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
  reject: { label: "Reject…", done: "Rejected.", warning: "Its links stop working for good, and the app is told." },
  resend: { label: "Send a new link", done: "A new link is queued to be sent." },
  ask: { label: "Ask the app for a new link", done: "Asked for a new link." },
} satisfies Record<string, Draft>;

/** What a colleague has done, that would make this one too many. */
function warningsOf(ctx: Context, { delivery, verification, lastRepair }: MailFacts, sends: boolean): string[] {
  const holder = verification && holderOf(ctx, verification);
  const failedSince = delivery.state === "needs_review" || delivery.state === "undeliverable";
  const sent = lastRepair?.action === "verification.resend" ? "asked for a new link" : "sent it again";
  return [
    holder && !holder.isYou ? `${holder.name} is working on this one.` : [],
    sends && lastRepair && (!failedSince || lastRepair.subjectId !== delivery.id)
      ? `${lastRepair.actorName} already ${sent} on ${moment(lastRepair.createdAt)}.`
      : [],
  ].flat();
}

/** The fields that this page has no control for. */
const BEYOND_SUPPORT = ["stream", "provider"];

function repairOf(ctx: Context, facts: MailFacts, action: Exclude<Repair["action"], "lift">): Repair[] {
  const { delivery, verification, coveredBy } = facts;
  const offer = facts.offers.find((one) => one.action === action);
  const ofLink = action === "resend" || action === "reject";
  const subject = ofLink ? verification : delivery;
  // A sign-up is ended by rejecting it.
  if (!offer || !subject || (verification && action === "close")) return [];
  if (action === "reopen" && !offer.allowed) return [];

  const draft: Draft =
    action === "retry"
      ? retryDraft(ctx, facts, offer.needs)
      : DRAFTS[action === "resend" && verification && asksTheApp(ctx, verification) ? "ask" : action];
  const sends = action === "retry" || action === "resend";
  // A resend to a suppressed address is taken, but its mail is stopped.
  const isStopped = action === "resend" && coveredBy.length > 0;
  const allowed = offer.allowed && !isStopped && !offer.needs.some((field) => BEYOND_SUPPORT.includes(field));
  const why = isStopped ? "The recipient is suppressed. Lift the suppression first." : offer.why;
  return [
    {
      action,
      label: draft.label,
      allowed,
      why: allowed ? null : why,
      needs: action === "reject" ? offer.needs : [],
      confirm: [...warningsOf(ctx, facts, sends), draft.warning ?? []].flat().join(" ") || null,
      done: draft.done,
      request: {
        method: "POST",
        path: `/${ofLink ? "verifications" : "messages"}/${subject.id}/${action.replace("_", "-")}`,
        body: { version: subject.version, ...draft.body },
      },
    },
  ];
}

/** Each repair as the very request that makes it, allowed or not as its verb would have it. */
export function repairsOf(ctx: Context, facts: MailFacts, wanted: readonly Repair["action"][]): Repair[] {
  const isLive = facts.verification?.final === false;
  return [...wanted, ...(isLive ? (["reject"] as const) : [])].flatMap((action) =>
    action === "lift" ? [] : repairOf(ctx, facts, action),
  );
}
