import { MINUTE, SECOND } from "@/lib/base/clock";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { putOffReceipts } from "@/lib/ledger/events/receipts";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { changePace, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { URGENCY } from "@/lib/policy/polling";
import { isReadError, type Provider } from "@/lib/providers/provider";
import { applyEvents } from "./apply-events";
import { LONGEST_REST_MS, leadPoller, pollingRateLimiter, updatePoller } from "./poller";
import type { PollContext } from "./questions";
import {
  askAboutMessage,
  askAboutOlderMail,
  checkBounce,
  type Question,
  readFeed,
  searchForDoubted,
} from "./questions";

const THROTTLED_REST_MS = 30 * SECOND;
/** How long after its last event a webhook is taken to be working. */
const WEBHOOK_TRUSTED_MS = 15 * MINUTE;
const RATE_KNOWN_FOR_MS = 10 * MINUTE;
const ERRORS_A_PASS = 3;

/** An account that may not read its quota is left to find its rate by the refusals. */
async function refreshRate({ ctx, provider, limiter }: PollContext): Promise<void> {
  if (!provider.readRate || ctx.settings.providers[provider.name]?.ratePerSecond) return;
  const { stated } = (await readHoldsAndPauses(ctx)).paceOf(provider.name);
  if (stated && Math.abs(ctx.clock.now() - stated.at) < RATE_KNOWN_FOR_MS) return;
  const rate = await provider
    .readRate(limiter)
    .catch((error: unknown) => (isReadError(error) ? (stated?.rate ?? null) : Promise.reject(error)));
  await changePace(ctx, provider.name, (pace) => ({ ...pace, stated: { rate, at: ctx.clock.now() } }));
}

/** While the webhook works, only overdue mail is asked about. If it stops, the feed is read from about then. */
async function leaveToWebhook({ ctx, provider }: PollContext): Promise<void> {
  const now = ctx.clock.now();
  await putOffReceipts(ctx, provider.name, provider.abilities.eventLagMs ?? 0);
  await updatePoller(ctx, provider.name, { checkpoint: null, since: now, caughtUpAt: now });
}

async function pollProvider(
  ctx: Context,
  provider: Provider,
  limits: PassLimits,
): Promise<{ questions: number; events: number }> {
  const counts = { questions: 0, events: 0 };
  const canBeAsked = provider.readFeed || provider.eventsOf || provider.search || provider.suppressions;
  const poller = canBeAsked ? await leadPoller(ctx, provider.name) : null;
  if (!poller) return counts;
  const { webhookAt } = poller;
  const pollContext = { ctx, provider, limits, webhookAt, limiter: pollingRateLimiter(ctx, provider, limits.signal) };
  const isPushed = provider.eventsOf && webhookAt !== null && ctx.clock.now() - webhookAt < WEBHOOK_TRUSTED_MS;
  const feed = readFeed(poller);
  // A page of a list tells of many mails, so single questions about older mail wait until the list has been read.
  const follow: Question = async (asking) => (isPushed ? null : await feed(asking)) ?? askAboutOlderMail(asking);
  // In turns, so that no backlog of one kind starves another. A new verification is always next.
  const others = [checkBounce, searchForDoubted, follow];
  const urgent = askAboutMessage(URGENCY.newVerification);
  const questions = others.flatMap((other) => [urgent, other]);
  const errors: string[] = [];
  let resting = poller.nextRequestAt >= limits.until;

  const ask = async (question: Question): Promise<boolean> => {
    try {
      const stored = await question(pollContext);
      if (stored === null) return false;
      counts.questions++;
      counts.events += stored;
      // No page holds more. What else is pending is for the sweep, which keeps to its own time.
      if (stored > 0) await applyEvents(ctx, 500);
    } catch (error) {
      if (limits.signal?.aborted) return false;
      if (!isReadError(error)) throw error;
      resting = errors.push(storableBody(error.message, provider.secrets)) >= ERRORS_A_PASS || error.throttled;
      const restMs = Math.min(error.waitMs ?? THROTTLED_REST_MS, LONGEST_REST_MS);
      if (error.throttled) await updatePoller(ctx, provider.name, { nextRequestAt: ctx.clock.now() + restMs });
    }
    return true;
  };

  try {
    if (isPushed) await leaveToWebhook(pollContext);
    if (!resting) await refreshRate(pollContext);
    // Those that have had nothing to ask since the last request.
    const idle = new Set<Question>();
    for (let index = 0; idle.size <= others.length && !resting && hasTime(ctx, limits); index++) {
      const question = questions[index % questions.length];
      if (!question || idle.has(question)) continue;
      if (await ask(question)) idle.clear();
      else idle.add(question);
    }
  } finally {
    const lastError = errors.at(-1) ?? (counts.questions > 0 ? null : poller.lastError);
    await updatePoller(ctx, provider.name, { leaseUntil: ctx.clock.now(), lastError });
  }
  if (errors.length > 0) ctx.log.warn({ provider: provider.name, reason: errors.at(-1) }, "polling failed");
  return counts;
}

/** Asks each provider what became of our mail, within its own rate limit. */
export async function poll(ctx: Context, limits: PassLimits): Promise<Counts> {
  const settled = await Promise.allSettled(
    [...ctx.providers.values()].map((provider) => pollProvider(ctx, provider, limits)),
  );
  const total = { questions: 0, events: 0 };
  for (const result of settled) {
    if (result.status === "rejected") throw result.reason;
    total.questions += result.value.questions;
    total.events += result.value.events;
  }
  return total;
}
