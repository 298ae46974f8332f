import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { tellFault } from "@/lib/reports/obstacles";
import { listTroubles, type Trouble } from "@/lib/reports/troubles";
import type { AlertHistory, Finding, Rule } from "./rule";
import { moment, people } from "./words";

function consequence({ people: many, failover, inReview }: Trouble): string {
  if (many > 0)
    return `Mail for ${people(many)} is waiting${inReview > 0 ? `, ${inReview} of the messages in review` : ""}.`;
  return failover ? `Its mail goes through ${failover} meanwhile.` : "Nobody is waiting yet.";
}

function findingOf(trouble: Trouble, past: AlertHistory): Finding {
  const since = past.openSince(trouble.subject ?? "") ?? Date.parse(trouble.since);
  const { kind, subject, detail, paused, people: many, path } = trouble;
  const fault = tellFault(kind === "outage" ? kind : "credentials", detail);
  const pause = paused ? " It is paused too, so it has not been seen to recover." : "";
  return {
    subject: subject ?? "",
    summary: `Sending through a provider has been stopped since ${moment(since)}, because ${subject} ${fault}. ${consequence(trouble)}${pause}`,
    path: (many > 0 && path) || "/providers",
    since,
    coveredBy: "pending_verification_age",
  };
}

/** The queue absorbs a short outage. A refused key does not mend itself, so it fires at once. */
export const providerHeld: Rule = {
  title: "Provider not sending",
  severity: "critical",
  async find(ctx, past) {
    const holdsAndPauses = await readHoldsAndPauses(ctx);
    const held = [...ctx.providers.keys()].filter((name) => {
      const { hold } = holdsAndPauses.paceOf(name);
      if (!hold) return false;
      const lasts = ctx.clock.now() - hold.since >= ctx.settings.alerts.providerHeldFor;
      return lasts || hold.cause === "credentials" || past.openSince(name) !== undefined;
    });
    if (held.length === 0) return [];
    // A pause mends nothing, so it does not resolve the alert. Nor does it raise one: whoever paused it knows.
    return (await listTroubles(ctx))
      .filter(({ kind, subject }) => (kind === "outage" || kind === "credentials") && held.includes(subject ?? ""))
      .filter(({ paused, subject }) => !paused || past.openSince(subject ?? "") !== undefined)
      .map((trouble) => findingOf(trouble, past));
  },
};
