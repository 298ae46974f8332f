import { and, count, eq, gte, inArray, isNotNull, isNull, ne } from "drizzle-orm";
import { AggregatorRegistry, Registry } from "prom-client";
import { alertNotices, alerts } from "@/db/schema/alerts";
import { attempts } from "@/db/schema/attempts";
import { deliveries } from "@/db/schema/messages";
import { webhooks } from "@/db/schema/webhooks";
import { MINUTE } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { rateAt, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { OPEN_STATES, OUTCOMES, REVIEW_REASONS } from "@/lib/policy/vocabulary";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { readBacklog } from "./backlog";
import { readPassAges } from "./health";
import { type Family, totalMetrics } from "./metrics-totals";
import { readReconciler } from "./providers";
import { readQueues } from "./queues";
import { readSignals } from "./signals";

// Every number is read from the ledger, because a worker has no port and one process's counters would miss the
// others' work. A label is a word of a fixed list or the name of a provider or a stream. Each query reads open rows, a window or
// the totals.

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

const WINDOW_MS = 15 * MINUTE;

type Sample = [labels: Record<string, string>, value: number];
type Metric = [name: string, help: string, samples: Sample[]];

const only = (value: number): Sample[] => [[{}, value]];
const by = (label: string, values: Record<string, number>): Sample[] =>
  Object.entries(values).map(([name, value]) => [{ [label]: name }, value]);

/** One sample for each name, so that a series does not vanish when its count is zero. */
function tally(label: string, names: readonly string[], rows: readonly { name: string | null; count: number }[]) {
  return names.map((name): Sample => [{ [label]: name }, rows.find((row) => row.name === name)?.count ?? 0]);
}

async function signalMetrics(ctx: Context): Promise<Metric[]> {
  const signals = await readSignals(ctx, WINDOW_MS);
  const { pendingVerificationAge: age, reviewShare } = signals;
  const taken = "of those taken in over the last 15 minutes";
  return [
    ["pending_verifications", "Verifications whose mail no provider has accepted yet.", only(age.count)],
    ["pending_verification_oldest_seconds", "The longest of their waits.", only(age.oldestSeconds)],
    ["pending_verification_p95_seconds", "The 95th percentile of their waits.", only(age.p95Seconds)],
    ["recent_messages", "Messages taken in over the last 15 minutes.", only(reviewShare.total)],
    ["recent_messages_in_review", `Messages in review, ${taken}.`, only(reviewShare.needsReview)],
    [
      "recent_terminal_failures",
      `Messages that are undeliverable or in review, ${taken}.`,
      by("status_class", signals.terminalFailuresByStatusClass),
    ],
    [
      "recent_duplicate_keys",
      "Requests (replays, conflicts) and messages (suspected, possible) in the last 15 minutes.",
      by("kind", signals.duplicateKeys),
    ],
  ];
}

async function queueMetrics(ctx: Context): Promise<Metric[]> {
  const open = await ctx.db
    .select({ name: deliveries.state, count: count() })
    .from(deliveries)
    .where(inArray(deliveries.state, OPEN_STATES))
    .groupBy(deliveries.state);
  const queues = (await readQueues(ctx)).items.map(({ reason, messages }) => ({ name: reason, count: messages }));
  const undelivered = await ctx.db
    .select({ name: webhooks.state, count: count() })
    .from(webhooks)
    .where(ne(webhooks.state, "delivered"))
    .groupBy(webhooks.state);
  return [
    ["open_messages", "Messages that the engine or a person must still act on.", tally("state", OPEN_STATES, open)],
    ["review_messages", "Messages in each review queue.", tally("reason", REVIEW_REASONS, queues)],
    ["undelivered_webhooks", "Outgoing webhooks not taken yet.", tally("state", ["pending", "failed"], undelivered)],
  ];
}

async function backlogMetrics(ctx: Context): Promise<Metric[]> {
  const { items } = await readBacklog(ctx);
  const each = (field: "waiting" | "oldestSeconds" | "drainsInSeconds"): Sample[] =>
    items.flatMap(({ stream, [field]: value }): Sample[] => (value === null ? [] : [[{ stream }, value]]));
  return [
    ["backlog_messages", "Addresses whose mail is due and unsent.", each("waiting")],
    ["backlog_oldest_seconds", "How long the oldest of them has been due.", each("oldestSeconds")],
    ["backlog_drain_seconds", "At the last minute's rate. Absent while nothing moves.", each("drainsInSeconds")],
  ];
}

async function providerMetrics(ctx: Context): Promise<Metric[]> {
  const holdsAndPauses = await readHoldsAndPauses(ctx);
  const replies = await ctx.db
    .select({ provider: attempts.provider, name: attempts.outcome, count: count() })
    .from(attempts)
    .where(gte(attempts.startedAt, ctx.clock.now() - WINDOW_MS))
    .groupBy(attempts.provider, attempts.outcome);
  const providers = await Promise.all(
    [...ctx.providers.values()].map(async (provider) => ({
      provider: provider.name,
      held: Number(holdsAndPauses.paceOf(provider.name).hold !== null),
      paused: Number(holdsAndPauses.isPaused("provider", provider.name)),
      rate: rateAt(ctx, provider.name, holdsAndPauses.paceOf(provider.name)),
      lag: (await readReconciler(ctx, provider))?.lagSeconds ?? null,
    })),
  );
  const each = (field: "held" | "paused" | "rate" | "lag"): Sample[] =>
    providers.flatMap(({ provider, [field]: value }): Sample[] => (value === null ? [] : [[{ provider }, value]]));
  const outcomes = providers.flatMap(({ provider }) => {
    const own = replies.filter((row) => row.provider === provider);
    return tally("outcome", OUTCOMES, own).map(([labels, value]): Sample => [{ provider, ...labels }, value]);
  });
  return [
    ["recent_attempts", "Attempts in the last 15 minutes.", outcomes],
    ["provider_held", "1 while the provider is held for an outage or for its credentials.", each("held")],
    ["provider_paused", "1 while a person has paused the provider.", each("paused")],
    ["provider_rate_limit", "Requests a second that pacing allows. Absent while nothing limits them.", each("rate")],
    ["reconciler_lag_seconds", "How far behind the reading of the provider's events is.", each("lag")],
  ];
}

type Severities = Record<string, { severity: string }>;

async function watchMetrics(ctx: Context, loops: readonly string[], rules: Severities): Promise<Metric[]> {
  const firing = await ctx.db
    .select({ name: alerts.rule, count: count() })
    .from(alerts)
    .where(and(isNull(alerts.resolvedAt), isNotNull(alerts.firedAt)))
    .groupBy(alerts.rule);
  const retried = and(eq(alertNotices.state, "pending"), isNotNull(alertNotices.lastError));
  const ages = Object.entries(await readPassAges(ctx, loops)).map(
    ([loop, age]): Sample => [{ loop }, age ?? Number.POSITIVE_INFINITY],
  );
  return [
    ["alerts_firing", "Sendledger's own alerts, silenced ones included.", tally("rule", ALERT_RULES, firing)],
    [
      "alert_rule_info",
      "Always 1. It gives each rule's severity.",
      Object.entries(rules).map(([rule, { severity }]): Sample => [{ rule, severity }, 1]),
    ],
    [
      "alert_notices_failing",
      "Notices that a channel has not taken, and that are being retried.",
      only(await ctx.db.$count(alertNotices, retried)),
    ],
    ["pass_age_seconds", "Time since the loop last finished a pass, in any process. +Inf if it never has.", ages],
  ];
}

const asGauge = ([name, help, samples]: Metric): Family => ({
  name: `sendledger_${name}`,
  help,
  type: "gauge",
  values: samples.map(([labels, value]) => ({ labels, value })),
});

/** The Prometheus text format. Every process gives the same numbers. */
export async function renderMetrics(ctx: Context, loops: readonly string[], rules: Severities = {}): Promise<string> {
  const [totals, ...gauges] = await report(ctx, (read) =>
    Promise.all([
      totalMetrics(read),
      signalMetrics(read),
      queueMetrics(read),
      backlogMetrics(read),
      providerMetrics(read),
      watchMetrics(read, loops, rules),
    ]),
  );
  const families = [...totals, ...gauges.flat().map(asGauge)].filter(({ values }) => values.length > 0);
  return AggregatorRegistry.aggregate([families.map((family) => ({ ...family, aggregator: "first" }))]).metrics();
}
