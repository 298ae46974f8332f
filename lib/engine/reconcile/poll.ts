import { SECOND } from "@/lib/base/clock";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { URGENCY } from "@/lib/policy/polling";
import { isReadError, type Provider } from "@/lib/providers/provider";
import { applyEvents } from "./apply-events";
import { leadPoller, pollingRateLimiter, updatePoller } from "./poller";
import {
  askAboutMessage,
  askAboutOlderMail,
  checkBounce,
  type Question,
  readFeed,
  searchForDoubted,
} from "./questions";

const THROTTLED_REST_MS = 30 * SECOND;
const LONGEST_REST_MS = 900 * SECOND;
const ERRORS_A_PASS = 3;

async function pollProvider(
  ctx: Context,
  provider: Provider,
  limits: PassLimits,
): Promise<{ questions: number; events: number }> {
  const counts = { questions: 0, events: 0 };
  const canBeAsked = provider.readFeed || provider.eventsOf || provider.search || provider.suppressions;
  const poller = canBeAsked ? await leadPoller(ctx, provider.name) : null;
  if (!poller) return counts;
  const pollContext = { ctx, provider, limits, limiter: pollingRateLimiter(ctx, provider, limits.signal) };
  // In turns, so that no backlog of one kind starves another. A new verification is always next.
  const others = [checkBounce, searchForDoubted, readFeed(poller), askAboutOlderMail];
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
