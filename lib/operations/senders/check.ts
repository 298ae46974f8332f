import { and, eq, isNull, lte, not, or, type SQL } from "drizzle-orm";
import { anyText } from "@/db/database";
import { senderChecks } from "@/db/schema/senders";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { type Context, transact } from "@/lib/ledger/context";
import { hasTime, type Pass } from "@/lib/ledger/pass";
import { nextVerdicts } from "@/lib/policy/sender-checks";
import { checkDomain } from "../doctor/dns";
import { about } from "../doctor/finding";
import { askProvider, isReal } from "../doctor/sender";
import { readSendingDomains, type SendingDomain } from "./domains";

/** Longer than any check takes. A process that dies in one delays it by this much. */
const LEASE_MS = 2 * MINUTE;
/** A check spends the rate that sends use, and SES allows one such call a second. */
const GAP_MS = SECOND;
const LONGEST_REQUEST_MS = 20 * SECOND;

async function checkSender(ctx: Context, { domain, providers: names }: SendingDomain): Promise<void> {
  const providers = [...ctx.providers.values()].filter(({ name }) => names.has(name));
  const startedAt = ctx.clock.now();
  const found = await Promise.all([
    ...providers.map(async (provider) => about(provider.name, await askProvider(provider, domain))),
    providers.some(isReal) ? checkDomain(domain, ctx.settings.doctor).then((dns) => about(domain, dns)) : [],
  ]);
  const findings = found.flat();
  await transact(ctx, async ({ db }) => {
    const isThis = eq(senderChecks.domain, domain);
    const [row] = await db.select().from(senderChecks).where(isThis).for("update");
    // A person's check that began later may have overtaken this one.
    if (!row || (row.checkedAt ?? 0) > startedAt) return;
    const verdicts = nextVerdicts(row.verdicts, findings, startedAt);
    await db.update(senderChecks).set({ checkedAt: startedAt, leasedUntil: null, findings, verdicts }).where(isThis);
  });
}

/** Keeps a row for each sending domain and no other, and gives those that match, the longest unchecked first. */
async function domainsToCheck(ctx: Context, matching?: SQL): Promise<SendingDomain[]> {
  const domains = await readSendingDomains(ctx);
  const names = domains.map(({ domain }) => domain).sort();
  await ctx.db.delete(senderChecks).where(not(anyText(senderChecks.domain, names)));
  await ctx.db
    .insert(senderChecks)
    .values(names.map((domain) => ({ domain })))
    .onConflictDoNothing();
  const { domain, checkedAt } = senderChecks;
  const rows = await ctx.db.select({ domain, checkedAt }).from(senderChecks).where(matching);
  const times = new Map(rows.map((row) => [row.domain, row.checkedAt ?? 0]));
  const timeOf = (one: SendingDomain): number => times.get(one.domain) ?? 0;
  return domains.filter((one) => times.has(one.domain)).sort((a, b) => timeOf(a) - timeOf(b));
}

function isDue(now: number, every: number): SQL | undefined {
  const { checkedAt, leasedUntil } = senderChecks;
  return and(or(isNull(checkedAt), lte(checkedAt, now - every)), or(isNull(leasedUntil), lte(leasedUntil, now)));
}

/** Checks each domain once in every `every`, however many processes run this. */
export const checkDueSenders =
  (every: number): Pass =>
  async (ctx, limits) => {
    let checked = 0;
    for (const sending of await domainsToCheck(ctx, isDue(ctx.clock.now(), every))) {
      if (checked > 0) await ctx.clock.sleep(GAP_MS, limits.signal);
      if (!hasTime(ctx, limits)) break;
      const now = ctx.clock.now();
      const [taken] = await ctx.db
        .update(senderChecks)
        .set({ leasedUntil: now + LEASE_MS })
        .where(and(eq(senderChecks.domain, sending.domain), isDue(now, every)))
        .returning({ domain: senderChecks.domain });
      if (!taken) continue;
      await checkSender(ctx, sending);
      checked++;
    }
    return { checked };
  };

/** For a person who has mended something, and will not wait for the schedule. */
export async function checkSendersNow(ctx: Context): Promise<void> {
  const limits = { until: ctx.clock.now() + LONGEST_REQUEST_MS };
  for (const sending of await domainsToCheck(ctx)) if (hasTime(ctx, limits)) await checkSender(ctx, sending);
}
