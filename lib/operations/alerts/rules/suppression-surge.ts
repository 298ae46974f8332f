import { sql } from "drizzle-orm";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { pathTo } from "@/lib/reports/affected";
import { madeSince } from "@/lib/reports/window";
import type { AlertHistory, Finding, Rule } from "./rule";
import { findWave } from "./wave";
import { moment, people } from "./words";

const REASONS = [
  ["invalid_recipient", "their mail bounced"],
  ["complaint", "they reported spam"],
  ["unsubscribe", "they unsubscribed"],
] as const;

async function findReason(
  ctx: Context,
  past: AlertHistory,
  reason: SuppressionReason,
  why: string,
): Promise<Finding[]> {
  const wave = await findWave(ctx, past, {
    ...ctx.settings.alerts.suppressionSurge,
    subject: reason,
    // What an operator adds or imports is no news.
    rows: (from) => sql`select created_at as happened_at, address_hash, domain as cause from suppressions
      where ${madeSince(sql`id`, from)} and reason = ${reason} and source in ('reply', 'event', 'recipient')
        and lifted_at is null and not observed`,
  });
  if (!wave) return [];
  const where = wave.cause ? ` The commonest domain: ${wave.cause}.` : "";
  return [
    {
      subject: reason,
      summary: `Mail to ${people(wave.people)} has been suppressed since ${moment(wave.first)}, because ${why}.${where}`,
      path: pathTo("/suppressions", { reason, since: iso(wave.first) }),
      since: wave.first,
    },
  ];
}

export const suppressionSurge: Rule = {
  title: "Surge of suppressions",
  severity: "warning",
  resolveAfterMs: 0,
  find: async (ctx, past) =>
    (await Promise.all(REASONS.map(([reason, why]) => findReason(ctx, past, reason, why)))).flat(),
};
