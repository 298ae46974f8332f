import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { listTroubles, type Trouble } from "@/lib/reports/troubles";
import { obstacleIn } from "./causes";
import type { AlertHistory, Finding, Rule } from "./rule";
import { moment, people } from "./words";

function consequence({ people: many, failover }: Trouble): string {
  if (many > 0) return `Mail for ${people(many)} is waiting.`;
  return failover ? `Its mail goes through ${failover} meanwhile.` : "Nobody is waiting yet.";
}

function findingOf(trouble: Trouble, past: AlertHistory): Finding {
  const since = past.openSince(trouble.subject ?? "") ?? Date.parse(trouble.since);
  const cause =
    trouble.kind === "provider_paused"
      ? `and has not been seen to recover: ${obstacleIn(trouble)}`
      : `because ${obstacleIn(trouble)}`;
  return {
    subject: trouble.subject ?? "",
    summary: `A provider has been held since ${moment(since)}, ${cause}. ${consequence(trouble)}`,
    path: trouble.people > 0 ? "/messages?state=pending_delivery&due=true" : "/providers",
    since,
    coveredBy: "pending_verification_age",
  };
}

/** The queue absorbs a short outage. A refused key does not mend itself, so it fires at once. */
export const providerHeld: Rule = {
  title: "Provider held",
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
      .filter(
        ({ kind, subject }) =>
          held.includes(subject ?? "") &&
          (kind === "outage" ||
            kind === "credentials" ||
            (kind === "provider_paused" && past.openSince(subject ?? "") !== undefined)),
      )
      .map((trouble) => findingOf(trouble, past));
  },
};
