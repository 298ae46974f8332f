import { HOUR, MINUTE } from "@/lib/base/clock";
import type { Delivery, Rules, Step } from "@/lib/policy/delivery";
import { failoverOrder, providersOn } from "@/lib/policy/routing";
import { type Fact, transition } from "@/lib/policy/transition";
import type { Abilities, Mail } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import type { Stream, StreamRetry } from "@/lib/settings/streams";
import type { Context } from "../context";
import { credentialHashes } from "../providers/credentials";

/** Covers clock differences, and a provider that starts its window a little before we think it does. */
const KEY_WINDOW_MARGIN_MS = HOUR;
const SHORTEST_EVIDENCE_WINDOW_MS = 5 * MINUTE;

// Guard: a key is trusted only while its provider remembers it.
export const trustedWindowMs = (abilities: Abilities | undefined): number =>
  Math.max(0, (abilities?.deduplicationWindowMs ?? 0) - KEY_WINDOW_MARGIN_MS);

export const keyWindowMs = ({ providers }: Context, provider: string): number =>
  trustedWindowMs(providers.get(provider)?.abilities);

export const retryOf = (stream: Stream, canary: boolean): StreamRetry =>
  (canary && stream.canary?.retry) || stream.retry;

/** Those of the named providers that can carry this mail. */
export const carriersOf = ({ providers }: Pick<Context, "providers">, mail: Mail, names: readonly string[]): string[] =>
  names.filter((name) => !providers.get(name)?.refuses(mail));

function rulesFor(ctx: Context, delivery: Delivery, now: number, random: number): Rules {
  const stream = streamOf(ctx.settings, delivery.stream);
  const retry = retryOf(stream, delivery.canary);
  return {
    now,
    random,
    // Any process may end an expired lease. One that lacks the stream cannot know its budget, and grants nothing.
    retry: delivery.stream in ctx.settings.streams ? retry : { ...retry, attempts: 0 },
    whenUnsure: stream.whenUnsure,
    providers: delivery.route === "without" ? providersOn(stream, delivery) : failoverOrder(stream, delivery.canary),
    keyWindowMs: (provider) => keyWindowMs(ctx, provider),
    credentialOf: (provider) => credentialHashes(ctx)[provider] ?? null,
    evidenceWindowMs: (provider) =>
      stream.evidenceWindow ??
      Math.max(ctx.providers.get(provider)?.abilities.eventLagMs ?? 0, SHORTEST_EVIDENCE_WINDOW_MS),
  };
}

/** `transition`, under today's settings. The members of a request share `now` and `random`, and so fall due together. */
export function decide<D extends Delivery>(
  ctx: Context,
  delivery: D,
  fact: Fact,
  { now = ctx.clock.now(), random = ctx.random() } = {},
): Step<D> {
  return transition(delivery, fact, rulesFor(ctx, delivery, now, random));
}
