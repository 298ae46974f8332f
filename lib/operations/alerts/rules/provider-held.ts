import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { listTroubles, type Trouble } from "@/lib/reports/troubles";
import { obstacleIn } from "./causes";
import type { Finding, Rule } from "./rule";
import { moment, people } from "./words";

function consequence({ people: many, failover }: Trouble): string {
  if (many > 0) return `Mail for ${people(many)} is waiting.`;
  return failover ? `Its mail goes through ${failover} meanwhile.` : "Nobody is waiting yet.";
}

function findingOf(trouble: Trouble): Finding {
  const since = Date.parse(trouble.since);
  return {
    subject: trouble.subject ?? "",
    summary: `A provider has been held since ${moment(since)}, because ${obstacleIn(trouble)}. ${consequence(trouble)}`,
    path: trouble.people > 0 ? "/messages?state=pending_delivery" : "/providers",
    since,
    coveredBy: "pending_verification_age",
  };
}

/** The queue absorbs a short outage. A refused key does not mend itself, so it fires at once. */
export const providerHeld: Rule = {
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
    return (await listTroubles(ctx))
      .filter(({ kind, subject }) => (kind === "outage" || kind === "credentials") && held.includes(subject ?? ""))
      .map(findingOf);
  },
};
