import { and, countDistinct, eq, lte } from "drizzle-orm";
import { anyText } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { maskAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import type { Finding, Rule } from "./rule";
import { counted, moment, people } from "./words";

/** An app that sends in its users' names may have a great many refused. The Providers page lists them all. */
const MOST_ALERTS = 10;

/** The held senders of one domain at one provider, which one repair usually frees. */
interface Group {
  provider: string;
  first: string;
  since: number;
  hashes: string[];
}

async function findingOf(
  { db, clock }: Context,
  subject: string,
  { provider, first, since, hashes }: Group,
): Promise<Finding> {
  const isDue = and(eq(deliveries.state, "pending_delivery"), lte(deliveries.dueAt, clock.now()));
  const [waiting] = await db
    .select({ people: countDistinct(deliveries.addressHash) })
    .from(deliveries)
    .where(and(isDue, anyText(deliveries.senderHash, hashes)));
  const senders = `${maskAddress(first)}${hashes.length > 1 ? ` and ${counted(hashes.length - 1, "other address", "other addresses")} there` : ""}`;
  const effect = waiting?.people ? `Mail for ${people(waiting.people)} is waiting` : "Nobody is waiting now";
  return {
    subject,
    summary: `${provider} has refused mail from ${senders} since ${moment(since)}. ${effect}. Other senders' mail still goes. Verify the sender or its domain at ${provider}, and its mail goes by itself.`,
    path: "/providers",
    since,
  };
}

/** It does not mend itself, so it fires at once. */
export const senderHeld: Rule = {
  title: "Sender held",
  severity: "critical",
  async find(ctx) {
    const groups = new Map<string, Group>();
    for (const { provider, senderHash, since, refusal } of (await readHoldsAndPauses(ctx)).senderHolds) {
      if (!ctx.providers.has(provider)) continue;
      const { sender } = ctx.vault.open(refusal);
      const subject = `${sender.split("@").at(-1)} at ${provider}`;
      if (!groups.has(subject)) groups.set(subject, { provider, first: sender, since, hashes: [] });
      groups.get(subject)?.hashes.push(senderHash);
    }
    return Promise.all([...groups].slice(0, MOST_ALERTS).map(([subject, group]) => findingOf(ctx, subject, group)));
  },
};
