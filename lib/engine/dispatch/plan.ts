import { SECOND } from "@/lib/base/clock";
import type { Source } from "@/lib/ledger/claim";
import type { Context } from "@/lib/ledger/context";
import type { HoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { retryOf } from "@/lib/ledger/rules";
import { lanesOf } from "@/lib/policy/routing";

export const LEASE_MARGIN_MS = 30 * SECOND;

/** The queues that a provider serves now, in the order in which it takes from them. */
export function sourcesFor(
  { settings, providers, random }: Context,
  holdsAndPauses: HoldsAndPauses,
  provider: string,
): Source[] {
  const ranked = Object.entries(settings.streams)
    .filter(([name]) => !holdsAndPauses.isPaused("stream", name))
    .flatMap(([name, stream]) => {
      // Streams of one priority take turns at going first, so that a backlog in one does not starve the others.
      const turn = random();
      const leaseMs = retryOf(stream, false).timeout + LEASE_MARGIN_MS;
      const canaryLeaseMs = retryOf(stream, true).timeout + LEASE_MARGIN_MS;
      return lanesOf(name, stream, [...providers.keys()])
        .filter(
          (lane) => lane.providers.find((other) => other === provider || holdsAndPauses.isHealthy(other)) === provider,
        )
        .flatMap((lane) => {
          const reason = lane.providers[0] === provider ? lane.reason : "failover";
          return [false, true].map((untried) => ({
            order: stream.priority + (Number(untried) + turn) / 2,
            source: { lane: lane.name, untried, reason, leaseMs, canaryLeaseMs },
          }));
        });
    });
  return ranked.sort((a, b) => a.order - b.order).map(({ source }) => source);
}
