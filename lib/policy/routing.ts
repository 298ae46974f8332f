import type { RouteReason } from "./vocabulary";

/**
 * Which of its stream's providers a delivery may use. It goes through the first of them that is healthy, so a held
 * provider's backlog fails over, and comes back, without one row being written.
 * - `usual`: all of them, in order.
 * - `from`: all of them, starting at `routeProvider`, because its own failures moved it on.
 * - `without`: all but `routeProvider`, which cannot carry it.
 * - `only`: `routeProvider` alone, because it is in doubt there or a person chose it.
 */
export const ROUTE_KINDS = ["usual", "from", "without", "only"] as const;

export interface Route {
  route: (typeof ROUTE_KINDS)[number];
  routeProvider: string | null;
}

export const USUAL_ROUTE: Route = { route: "usual", routeProvider: null };

export const onlyThrough = (provider: string): Route => ({ route: "only", routeProvider: provider });

interface RoutedStream {
  providers: readonly string[];
  canary?: { provider: string | undefined };
}

type Routed = Route & { canary: boolean };

export function failoverOrder({ providers, canary }: RoutedStream, inCanary: boolean): readonly string[] {
  const first = inCanary ? canary?.provider : undefined;
  return first ? [first, ...providers.filter((provider) => provider !== first)] : providers;
}

/** The providers to try, in order. */
export function providersOn(stream: RoutedStream, { route, routeProvider, canary }: Routed): readonly string[] {
  const order = failoverOrder(stream, canary);
  if (routeProvider === null) return order;
  if (route === "only") return [routeProvider];
  if (route === "without") return order.length > 1 ? order.filter((name) => name !== routeProvider) : order;
  const at = Math.max(0, order.indexOf(routeProvider));
  return [...order.slice(at), ...order.slice(0, at)];
}

/** The route for a mail that only `carriers`, among the providers in `order`, can carry. */
export function routeThrough(order: readonly string[], carriers: readonly string[]): Route {
  const [unfit, ...others] = order.filter((provider) => !carriers.includes(provider));
  if (unfit === undefined) return USUAL_ROUTE;
  // It takes four providers for a route past several of them to matter.
  return others.length === 0 ? { route: "without", routeProvider: unfit } : onlyThrough(carriers[0] ?? unfit);
}

/** Why mail on this route goes to this provider. */
export function reasonFor(stream: RoutedStream, routed: Routed, provider: string): RouteReason {
  if (routed.route === "only") return "chosen";
  if (routed.route === "from" || provider !== providersOn(stream, routed)[0]) return "failover";
  if (routed.canary && routed.route === "usual") return "canary";
  return routed.routeProvider === stream.providers[0] ? "failover" : "first_choice";
}
