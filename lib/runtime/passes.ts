import { passes } from "@/db/schema/engine";
import { MINUTE, SECOND } from "@/lib/base/clock";
import type { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import { poll } from "@/lib/engine/reconcile/poll";
import { sweep } from "@/lib/engine/reconcile/sweep";
import { sendWebhooks } from "@/lib/engine/webhooks/send";
import type { Context } from "@/lib/ledger/context";
import { foldTotals } from "@/lib/ledger/counts/totals";
import type { Counts, Pass, PassLimits } from "@/lib/ledger/pass";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { evaluateAlerts } from "@/lib/operations/alerts/evaluate";
import { notifyChannel } from "@/lib/operations/alerts/notify";
import { keepCounts } from "@/lib/operations/counts/keep";
import { isReal } from "@/lib/operations/doctor/sender";
import { runBulkActions } from "@/lib/operations/review/run-bulk";
import { checkDueSenders } from "@/lib/operations/senders/check";
import { runLifts } from "@/lib/operations/suppressions/run-lifts";
import type { Settings } from "@/lib/settings/settings";

export interface ScheduledPass {
  name: string;
  /** The rest between two runs in a long-lived process. */
  every: number;
  run: Pass;
}

export function alertPasses({ alerts }: Settings): ScheduledPass[] {
  return [
    { name: "alerts", every: alerts.every, run: evaluateAlerts },
    ...alerts.channels.map((channel, index) => ({
      name: `alert-channel-${index + 1}`,
      every: SECOND,
      run: notifyChannel(channel),
    })),
  ];
}

/** It looks each minute for what is due, so that a new domain is checked soon after its first mail. */
function senderPasses({ doctor: { every }, providers }: Settings): ScheduledPass[] {
  if (every === "off" || !Object.values(providers).some(isReal)) return [];
  return [{ name: "senders", every: Math.min(every, MINUTE), run: checkDueSenders(every) }];
}

/** Every pass but dispatch. A long-lived process loops over them; /api/cron/reconcile runs each once. */
export function scheduledPasses(settings: Settings): ScheduledPass[] {
  const { reconciler, webhooks } = settings;
  return [
    { name: "poll", every: reconciler.every, run: poll },
    { name: "sweep", every: Math.min(reconciler.every, 2 * SECOND), run: sweep },
    { name: "lifts", every: SECOND, run: runLifts },
    { name: "bulk", every: SECOND, run: runBulkActions },
    ...webhooks.map((endpoint, index) => ({
      name: `webhooks-${index + 1}`,
      every: SECOND / 2,
      run: sendWebhooks(endpoint),
    })),
    ...alertPasses(settings),
    { name: "totals", every: MINUTE, run: foldTotals },
    { name: "counts", every: 20 * SECOND, run: keepCounts },
    { name: "retention", every: MINUTE, run: enforceRetention },
    ...senderPasses(settings),
  ];
}

export const loopNames = (settings: Settings): string[] => [
  "dispatch",
  ...scheduledPasses(settings).map(({ name }) => name),
];

export async function recordPass({ db, clock }: Context, name: string): Promise<void> {
  const finishedAt = clock.now();
  await db.insert(passes).values({ name, finishedAt }).onConflictDoUpdate({ target: passes.name, set: { finishedAt } });
}

export async function runPass(ctx: Context, { name, run }: ScheduledPass, limits: PassLimits): Promise<Counts> {
  const counts = await run(ctx, limits);
  await recordPass(ctx, name);
  return counts;
}

const CRON_PASS_MS = 10 * SECOND;

/** Each pass once, in order. One that fails does not keep the others from running. */
export async function runEveryPass(ctx: Context): Promise<Record<string, Counts>> {
  const counts: Record<string, Counts> = {};
  const errors: unknown[] = [];
  for (const pass of scheduledPasses(ctx.settings)) {
    try {
      counts[pass.name] = await runPass(ctx, pass, { until: ctx.clock.now() + CRON_PASS_MS });
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return counts;
}

export function runDispatchPass(ctx: Context, dispatcher: Dispatcher): Promise<Counts> {
  const pass = { name: "dispatch", every: 0, run: (_: Context, limits: PassLimits) => dispatcher.pass(limits) };
  return runPass(ctx, pass, { until: ctx.clock.now() + CRON_PASS_MS });
}
