import { maskAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { affected } from "@/lib/reports/affected";
import type { Finding, Rule } from "./rule";
import { counted, moment, people } from "./words";

/** An app that sends in its users' names may have a great many refused. The Providers page lists them all. */
const MOST_ALERTS = 10;

/** The held senders of one domain at one provider, which one repair usually frees. */
interface Group {
  provider: string;
  first: string;
  since: number;
  count: number;
}

async function findingOf(ctx: Context, subject: string, { provider, first, since, count }: Group): Promise<Finding> {
  const senderDomain = first.split("@").at(-1) ?? "";
  const waiting = await affected(ctx, { senderHeld: "true", senderDomain, heldUpBy: provider, due: "true" });
  const senders = `${maskAddress(first)}${count > 1 ? ` and ${counted(count - 1, "other address", "other addresses")} there` : ""}`;
  const effect = waiting.people ? `Mail for ${people(waiting.people)} is waiting` : "Nobody is waiting now";
  return {
    subject,
    summary: `${provider} has refused mail from ${senders} since ${moment(since)}. ${effect}. Other senders' mail still goes. Verify the sender or its domain at ${provider}, and its mail goes by itself.`,
    path: waiting.people ? waiting.path : "/providers",
    since,
  };
}

/** It does not mend itself, so it fires at once. */
export const senderHeld: Rule = {
  title: "Sender refused",
  severity: "critical",
  async find(ctx) {
    const groups = new Map<string, Group>();
    for (const { provider, since, refusal } of (await readHoldsAndPauses(ctx)).senderHolds) {
      if (!ctx.providers.has(provider)) continue;
      const { sender } = ctx.vault.open(refusal);
      const subject = `${sender.split("@").at(-1)} at ${provider}`;
      const group = groups.get(subject) ?? { provider, first: sender, since, count: 0 };
      groups.set(subject, { ...group, count: group.count + 1 });
    }
    return Promise.all([...groups].slice(0, MOST_ALERTS).map(([subject, group]) => findingOf(ctx, subject, group)));
  },
};
