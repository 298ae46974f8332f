import { DAY } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { failoverOrder } from "@/lib/policy/routing";
import { readSenderCounts, type SenderCount } from "@/lib/reports/sender-counts";
import { senderUses } from "@/lib/settings/senders";
import { streamOf } from "@/lib/settings/settings";

export const WINDOW_MS = 7 * DAY;

export interface SendingDomain {
  domain: string;
  apps: Set<string>;
  /** Only those that the settings still have. */
  providers: Set<string>;
  counts: SenderCount[];
}

/** The domains in the settings, and then the others that the last seven days' mail came from. */
export async function readSendingDomains(ctx: Context): Promise<SendingDomain[]> {
  const domains = new Map<string, SendingDomain>();
  const note = (domain: string, app: string, providers: readonly string[]): SendingDomain => {
    const entry = domains.get(domain) ?? { domain, apps: new Set(), providers: new Set(), counts: [] };
    domains.set(domain, entry);
    entry.apps.add(app);
    for (const provider of providers) if (ctx.providers.has(provider)) entry.providers.add(provider);
    return entry;
  };
  for (const { domain, app, provider } of senderUses(ctx.settings)) note(domain, app, [provider]);
  for (const count of await report(ctx, (read) => readSenderCounts(read, ctx.clock.now() - WINDOW_MS))) {
    const { domain, app, stream, provider } = count;
    const providers = [...failoverOrder(streamOf(ctx.settings, stream), true), ...(provider ? [provider] : [])];
    if (domain) note(domain, app, providers).counts.push(count);
  }
  return [...domains.values()];
}
