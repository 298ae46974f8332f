import type { RouteReason } from "./vocabulary";

/**
 * A lane is a queue with one list of providers, served by the first of them that is healthy. So a held provider's
 * backlog fails over, and comes back, without one row being written.
 */
export const lanes = {
  usual: (stream: string, canary: boolean): string => (canary ? `${stream}|canary` : stream),
  /** For a message that its own failures moved on. */
  from: (stream: string, provider: string): string => `${stream}|from:${provider}`,
  /** For a message that one provider cannot carry. */
  without: (stream: string, provider: string): string => `${stream}|without=${provider}`,
  /** For a message in doubt, or sent there by a person. It never fails over. */
  only: (stream: string, provider: string): string => `${stream}|only:${provider}`,
};

/** The same queue, under a name that 0.1.0 never claims from. It is for mail that 0.1.0 could not send whole. */
export const hiddenFromOldWorkers = (lane: string): string => `+${lane}`;

/** That mark, and the app. A message keeps them from lane to lane. */
const PREFIX = /^\+?(?:[\w-]+\/)?/;
export const withoutPrefix = (lane: string): string => lane.replace(PREFIX, "");
export const withPrefixOf = (earlier: string, lane: string): string => PREFIX.exec(earlier)?.[0] + withoutPrefix(lane);

export const isFixedLane = (lane: string): boolean => lane.includes("|only:");

export const providerNamedBy = (lane: string): string | undefined => lane.split(":")[1];

export const providerSkippedBy = (lane: string): string | undefined => lane.split("|without=")[1];

interface RoutedStream {
  providers: readonly string[];
  canary?: { provider: string | undefined };
}

export function failoverOrder({ providers, canary }: RoutedStream, inCanary: boolean): readonly string[] {
  const first = inCanary ? canary?.provider : undefined;
  return first ? [first, ...providers.filter((provider) => provider !== first)] : providers;
}

/** The lane for a message that only `carriers`, in their failover order, can carry. */
export function laneThrough(
  name: string,
  stream: RoutedStream,
  inCanary: boolean,
  carriers: readonly string[],
): string {
  if (failoverOrder(stream, inCanary).every((provider) => carriers.includes(provider)))
    return lanes.usual(name, inCanary);
  const [unfit, ...others] = stream.providers.filter((provider) => !carriers.includes(provider));
  if (unfit === undefined) return lanes.usual(name, false);
  // A lane for every subset of the providers would slow each claim, for a case that needs four of them to matter.
  const skipsOne = others.length === 0 && stream.providers.length > 1;
  return skipsOne ? lanes.without(name, unfit) : lanes.only(name, carriers[0] ?? unfit);
}

export interface Lane {
  name: string;
  providers: readonly string[];
  canary: boolean;
  /** Why an attempt goes to the first of `providers`. Any other is a failover. */
  reason: RouteReason;
}

/** Every lane that a stream's mail can be in, even mail queued under earlier settings. */
export function lanesOf(name: string, stream: RoutedStream, allProviders: readonly string[]): Lane[] {
  const startingAt = (provider: string): readonly string[] => {
    const at = Math.max(0, stream.providers.indexOf(provider));
    return [...stream.providers.slice(at), ...stream.providers.slice(0, at)];
  };
  return [
    ...allProviders.flatMap((provider): Lane[] => [
      { name: lanes.only(name, provider), providers: [provider], canary: false, reason: "chosen" },
      { name: lanes.from(name, provider), providers: startingAt(provider), canary: false, reason: "failover" },
    ]),
    ...(stream.providers.length > 1 ? stream.providers : []).map(
      (skipped): Lane => ({
        name: lanes.without(name, skipped),
        providers: stream.providers.filter((provider) => provider !== skipped),
        canary: false,
        reason: skipped === stream.providers[0] ? "failover" : "first_choice",
      }),
    ),
    { name: lanes.usual(name, true), providers: failoverOrder(stream, true), canary: true, reason: "canary" },
    { name: lanes.usual(name, false), providers: stream.providers, canary: false, reason: "first_choice" },
  ];
}
