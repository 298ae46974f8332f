import type { Context } from "@/lib/ledger/context";
import type { Queue, Source } from "@/lib/ledger/deliveries/queues";
import { readDueQueues } from "@/lib/ledger/deliveries/queues";
import type { HoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { rateAt, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { providersOn, reasonFor } from "@/lib/policy/routing";
import type { RouteReason } from "@/lib/policy/vocabulary";
import { type Settings, streamOf } from "@/lib/settings/settings";

export interface PlannedSource extends Source {
  /** It may use the slots that are kept for the first priority. */
  urgent: boolean;
  reason: RouteReason;
}

/** What one round of claims knows. */
export interface Outlook {
  holds: HoldsAndPauses;
  /** Those that have mail due, that nobody has paused and that these settings know, in the order of their turns. */
  queues: Queue[];
}

export const isFirstPriority = (settings: Settings, stream: string): boolean =>
  Object.values(settings.streams).every(({ priority }) => priority >= streamOf(settings, stream).priority);

export async function readOutlook(ctx: Context): Promise<Outlook> {
  const { settings, random } = ctx;
  const [holds, due] = await Promise.all([readHoldsAndPauses(ctx), readDueQueues(ctx)]);
  const queues = due
    .filter(({ app, stream }) => Object.hasOwn(settings.apps, app) && Object.hasOwn(settings.streams, stream))
    .filter(({ app, stream }) => !holds.isPaused("app", app) && !holds.isPaused("stream", stream))
    // Queues of one priority take turns at going first, so that a backlog in one does not starve the others.
    .map((queue) => ({
      queue,
      order: streamOf(settings, queue.stream).priority + (Number(queue.untried) + random()) / 2,
    }))
    .sort((a, b) => a.order - b.order);
  return { holds, queues: queues.map(({ queue }) => queue) };
}

/**
 * The queues that a provider serves now. It takes a sender's mail where each provider before it is closed to everyone,
 * or to that sender. With `only`, it takes no other senders' mail.
 */
export function sourcesFor(
  ctx: Context,
  { holds, queues }: Outlook,
  provider: string,
  only?: string[],
): PlannedSource[] {
  const now = ctx.clock.now();
  const isPaced = (name: string): boolean =>
    rateAt(ctx, name, holds.paceOf(name)) !== null || holds.paceOf(name).pausedUntil > now;
  const heldElsewhere = holds.senderHolds.flatMap((hold) => (hold.provider === provider ? [] : hold.senderHash));
  return queues.flatMap((queue) => {
    const stream = streamOf(ctx.settings, queue.stream);
    const providers = providersOn(stream, queue);
    if (!providers.includes(provider)) return [];
    const before = providers.slice(0, providers.indexOf(provider)).filter(holds.isHealthy);
    const candidates = only ?? (before.length > 0 ? heldElsewhere : undefined);
    const senders = candidates?.filter((hash) => before.every((other) => holds.isHeld(other, hash)));
    const source = {
      ...queue,
      dueBy: now,
      senders,
      reason: reasonFor(stream, queue, provider),
      urgent: isFirstPriority(ctx.settings, queue.stream),
    };
    const own = senders?.length === 0 ? [] : [source];
    // Mail in doubt has one provider on its route, and so never overflows.
    const dueBy = now - (stream.overflowAfter ?? Number.POSITIVE_INFINITY);
    const overflows = !only && before.length > 0 && queue.dueAt <= dueBy && before.every(isPaced);
    return overflows ? [{ ...source, dueBy, senders: undefined, reason: "overflow" as const }, ...own] : own;
  });
}
