import { z } from "zod";
import { senderChecks } from "@/db/schema/senders";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { totalOf } from "@/lib/reports/sender-counts";
import { findingView } from "../doctor/finding";
import { readRefusedSenders } from "../doctor/sender";
import { readSendingDomains } from "./domains";

const senderView = z
  .object({
    domain: z.string(),
    apps: z.array(z.string()),
    providers: z.array(z.string()),
    checkedAt: z.iso.datetime().nullable().describe("Null until its first check."),
    findings: z.array(findingView),
    sent: z.int().describe("Addresses that a provider accepted, of the mail taken in over the last seven days."),
    bounceRate: z.number().describe("A fraction of `sent`, and 0 if nothing was sent."),
    complaintRate: z.number().describe("The same."),
  })
  .meta({ id: "Sender" });
export type SenderView = z.output<typeof senderView>;

export const sendersView = z.object({
  items: z.array(senderView),
  warnAt: z
    .object({ minimum: z.int(), bounceRate: z.number(), complaintRate: z.number() })
    .describe("The levels of the `reputation` alert."),
});
export type Senders = z.output<typeof sendersView>;

export async function listSenders(ctx: Context): Promise<Senders> {
  const domains = await readSendingDomains(ctx);
  const checks = new Map((await ctx.db.select().from(senderChecks)).map((row) => [row.domain, row]));
  const refused = await readRefusedSenders(ctx.db, ctx.vault);
  const items = domains.map(({ domain, apps, providers, counts }): SenderView => {
    const { checkedAt = null, findings = [] } = checks.get(domain) ?? {};
    const refusals = refused.filter((one) => one.domain === domain).map(({ finding }) => finding);
    const sent = totalOf(counts, "sent");
    return {
      domain,
      apps: [...apps],
      providers: [...providers],
      checkedAt: iso(checkedAt),
      findings: [...refusals, ...findings].filter(({ subject }) => subject === domain || providers.has(subject)),
      sent,
      bounceRate: sent && totalOf(counts, "bounced") / sent,
      complaintRate: sent && totalOf(counts, "complaints") / sent,
    };
  });
  const { minimum, bouncePercent, complaintPercent } = ctx.settings.alerts.reputation;
  return { items, warnAt: { minimum, bounceRate: bouncePercent / 100, complaintRate: complaintPercent / 100 } };
}
