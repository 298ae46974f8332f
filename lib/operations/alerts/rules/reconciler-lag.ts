import { and, eq } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import type { Provider } from "@/lib/providers/provider";
import { pathTo } from "@/lib/reports/affected";
import { readReconciler } from "@/lib/reports/providers";
import { type AlertHistory, type Finding, type Rule, thresholdFor } from "./rule";
import { counted, moment } from "./words";

async function findLag(ctx: Context, past: AlertHistory, provider: Provider): Promise<Finding[]> {
  const { name } = provider;
  const { alerts, reconciler } = ctx.settings;
  const { lagSeconds = 0, lastError } = (await readReconciler(ctx, provider)) ?? {};
  const limit = Math.max(alerts.reconcilerLag, 4 * reconciler.every);
  if (lagSeconds * SECOND < thresholdFor(past, name, limit)) return [];
  const since = ctx.clock.now() - lagSeconds * SECOND;
  const open = await ctx.db.$count(deliveries, and(eq(deliveries.state, "accepted"), eq(deliveries.provider, name)));
  const cause = lastError
    ? `The last request failed: ${lastError.slice(0, 200)}`
    : "Polling is not running, or reconciler.requestsPerSecond is too low for this volume.";
  return [
    {
      subject: name,
      summary:
        `Deliveries and bounces at ${name} have not been read in full since ${moment(since)}, so the state of ` +
        `${counted(open, "accepted message")} may be out of date. ${cause}`,
      path: pathTo("/messages", { state: "accepted", provider: name }),
      since,
      coveredBy: "engine_stalled",
    },
  ];
}

export const reconcilerLag: Rule = {
  title: "Events read late",
  severity: "warning",
  // After a restart the lag is the whole downtime, until the first poll ends.
  fireAfterMs: 25 * SECOND,
  find: async (ctx, past) =>
    (await Promise.all([...ctx.providers.values()].map((provider) => findLag(ctx, past, provider)))).flat(),
};
