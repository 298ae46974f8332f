import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import type { Provider, Turn } from "@/lib/providers/provider";

const MOST_REQUESTS_PER_SECOND = 50;

const nextTurnAt = new WeakMap<Provider, number>();

/** Spaces this process's requests to a provider's suppression list within the provider's own limit. */
export function turnAt({ clock }: Context, provider: Provider): Turn {
  const gap = SECOND / Math.min(provider.abilities.pollingLimit ?? MOST_REQUESTS_PER_SECOND, MOST_REQUESTS_PER_SECOND);
  return async () => {
    const turn = Math.max(clock.now(), nextTurnAt.get(provider) ?? 0);
    nextTurnAt.set(provider, turn + gap);
    await clock.sleep(turn - clock.now());
  };
}
