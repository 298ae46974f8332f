import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import type { Provider, RateLimiter } from "@/lib/providers/provider";

const MOST_REQUESTS_PER_SECOND = 50;

const nextRequestAt = new WeakMap<Provider, number>();

/** Spaces this process's requests to a provider's suppression list within the provider's own limit. */
export function listRateLimiter({ clock }: Context, provider: Provider): RateLimiter {
  const gap = SECOND / Math.min(provider.abilities.pollingLimit ?? MOST_REQUESTS_PER_SECOND, MOST_REQUESTS_PER_SECOND);
  return async () => {
    const time = Math.max(clock.now(), nextRequestAt.get(provider) ?? 0);
    nextRequestAt.set(provider, time + gap);
    await clock.sleep(time - clock.now());
  };
}
