import { SECOND } from "@/lib/base/clock";
import type { Source } from "@/lib/ledger/claim";
import type { Context } from "@/lib/ledger/context";
import type { HoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { retryOf } from "@/lib/ledger/rules";
import { within } from "@/lib/policy/apps";
import { type Lane, lanesOf } from "@/lib/policy/routing";
import type { Settings } from "@/lib/settings/settings";

export const LEASE_MARGIN_MS = 30 * SECOND;

export const firstPriority = ({ streams }: Settings): number =>
  Math.min(...Object.values(streams).map(({ priority }) => priority));

/** Whose mail to take from a lane: everyone's, these senders', or none. */
type Takers = (lane: Lane) => "everyone" | string[];

function sourcesFor(
  { settings, providers, random }: Context,
  holds: HoldsAndPauses,
  provider: string,
  whose: Takers,
): Source[] {
  const first = firstPriority(settings);
  const ranked = Object.entries(settings.streams)
    .filter(([name]) => !holds.isPaused("stream", name))
    .flatMap(([name, stream]) => Object.keys(settings.apps).map((app) => ({ app, name, stream })))
    .flatMap(({ app, name, stream }) => {
      // Streams and apps of one priority take turns at going first, so that a backlog in one does not starve the others.
      const turn = random();
      const shared = {
        urgent: stream.priority === first,
        leaseMs: retryOf(stream, false).timeout + LEASE_MARGIN_MS,
        canaryLeaseMs: retryOf(stream, true).timeout + LEASE_MARGIN_MS,
      };
      return lanesOf(name, stream, [...providers.keys()]).flatMap((lane) => {
        const taken = whose(lane);
        if (taken.length === 0) return [];
        const senders = taken === "everyone" ? undefined : taken;
        const reason = lane.providers[0] === provider ? lane.reason : "failover";
        return [false, true].map((untried) => ({
          order: stream.priority + (Number(untried) + turn) / 2,
          source: { lane: within(app, lane.name), untried, senders, reason, ...shared },
        }));
      });
    });
  return ranked.sort((a, b) => a.order - b.order).map(({ source }) => source);
}

/** Whether each provider before this one in the lane is closed: to everyone, or to this sender. */
function reaches(holds: HoldsAndPauses, { providers }: Lane, provider: string, senderHash?: string): boolean {
  const isOpen = (other: string): boolean => holds.isHealthy(other) && !(senderHash && holds.isHeld(other, senderHash));
  return providers.find((other) => other === provider || isOpen(other)) === provider;
}

/** The queues that a provider serves now, in the order in which it takes from them. `heldElsewhere` may fail over to it. */
export const usualSources = (
  ctx: Context,
  holds: HoldsAndPauses,
  provider: string,
  heldElsewhere: string[],
): Source[] =>
  sourcesFor(ctx, holds, provider, (lane) =>
    reaches(holds, lane, provider) ? "everyone" : heldElsewhere.filter((hash) => reaches(holds, lane, provider, hash)),
  );

/** Where to find a message with which to probe one of these senders. */
export const probeSources = (ctx: Context, holds: HoldsAndPauses, provider: string, senders: string[]): Source[] =>
  sourcesFor(ctx, holds, provider, (lane) => senders.filter((hash) => reaches(holds, lane, provider, hash)));
