import { and, eq, gte, sql } from "drizzle-orm";
import { type Db, query } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { HOUR, SECOND } from "@/lib/base/clock";
import { pollingRate } from "@/lib/engine/reconcile/poller";
import type { Context } from "@/lib/ledger/context";
import { ok, warning } from "@/lib/providers/common/findings";
import type { Finding, Provider } from "@/lib/providers/provider";

/** Overlaps, repeated questions and checks of bounces take about the other half. */
const USEFUL_SHARE = 0.5;

/** Null before the first start has made the tables. */
export async function acceptedLastHour(db: Db, provider: string, now: number): Promise<number | null> {
  const [table] = await query(db, sql`select 1 where to_regclass('attempts') is not null`);
  const recent = and(
    eq(attempts.provider, provider),
    gte(attempts.startedAt, now - HOUR),
    eq(attempts.outcome, "accepted"),
  );
  return table ? db.$count(attempts, recent) : null;
}

/** Whether we will hear what became of the mail, at the traffic of the last hour if that is known. */
export function checkPolling(ctx: Pick<Context, "settings">, provider: Provider, traffic: number | null): Finding {
  const { events, mailsPerRead, pollingLimit } = provider.abilities;
  if (events.length === 0) {
    const summary =
      "No events can come, so mail stays accepted, a later bounce is not seen, and a lost reply needs a person.";
    return warning("polling", summary, `See docs/providers/${provider.type}.md for what can be set up.`);
  }
  if (mailsPerRead === null) return ok("polling", "Events come by webhook alone.");
  const rate = pollingRate(ctx, provider);
  const capacity = Math.floor((rate * mailsPerRead * USEFUL_SHARE * HOUR) / SECOND);
  const load = traffic === null ? "" : `, and the last hour had ${traffic}`;
  const summary = `Polling can follow about ${capacity} messages an hour${load}.`;
  if ((traffic ?? 0) <= capacity) return ok("polling", summary);
  if (events.includes("webhook")) return ok("polling", `${summary} The webhook carries the rest.`);
  const needed = Math.ceil((rate * (traffic ?? 0)) / Math.max(1, capacity));
  const fix =
    needed <= (pollingLimit ?? needed)
      ? `Raise reconciler.requestsPerSecond to ${needed}, or set up the provider's webhook if it has one.`
      : "Set up the provider's webhook: it allows no faster polling.";
  return warning("polling", summary, fix);
}
