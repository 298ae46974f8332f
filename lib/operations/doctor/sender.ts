import type { Db } from "@/db/database";
import { senderHolds } from "@/db/schema/engine";
import { maskAddress } from "@/lib/base/address";
import { gistOf } from "@/lib/base/gist";
import type { Vault } from "@/lib/base/vault";
import { domainOf } from "@/lib/providers/common/adapter";
import { problem, warning } from "@/lib/providers/common/findings";
import type { Finding, Provider } from "@/lib/providers/provider";
import type { FindingView } from "./finding";

const SANDBOXED = warning(
  "sandbox",
  "Mail goes to the sandbox, and reaches nobody.",
  "Name a real provider in sendledger.yaml when the trial is over.",
);

export const isReal = ({ type }: Pick<Provider, "type">): boolean => type !== "sandbox";

/** What a provider says of our account, and of sending from this domain. */
export const askProvider = async (provider: Provider, domain: string): Promise<Finding[]> =>
  isReal(provider) ? provider.diagnose(`postmaster@${domain}`) : [SANDBOXED];

/** Most providers cannot be asked whether they would send for an address, but the ledger knows where one will not. */
export async function readRefusedSenders(db: Db, vault: Vault): Promise<{ domain: string; finding: FindingView }[]> {
  const found = new Map<string, { domain: string; finding: FindingView }>();
  for (const { provider, refusal } of await db.select().from(senderHolds).orderBy(senderHolds.since)) {
    const { sender, detail } = vault.open(refusal);
    const domain = domainOf(sender);
    const summary = `It is refusing mail from ${maskAddress(sender)}: ${gistOf(detail)}`;
    const finding = problem("sender", summary, `Verify the sender or ${domain} at ${provider}.`);
    found.set(`${provider} ${domain}`, { domain, finding: { subject: provider, ...finding } });
  }
  return [...found.values()];
}
