import { z } from "zod";
import { DAY, HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { duration, formatDuration } from "@/lib/base/duration";
import { didYouMean } from "@/lib/base/nearest";
import type { DeferralPolicy, RetryPolicy } from "@/lib/policy/retry";
import { amount, count, flag, name, rank, section, sender } from "./fields";

export const VERIFICATION_STREAM = "verification";
export const SIGN_IN_STREAM = "sign-in";

const retry = section({
  base: duration,
  cap: duration,
  attempts: count,
  elapsed: duration,
  timeout: duration,
  deferFor: duration,
}).partial();

export const streamSettings = section({
  providers: z.array(name).min(1),
  priority: rank,
  retry,
  whenUnsure: z.enum(["review", "resend"]),
  evidenceWindow: duration,
  recovery: z.enum(["manual", "automatic"]),
  suppression: z.enum(["enforce", "observe"]),
  unsubscribe: flag,
  secret: flag,
  readable: flag,
  lifetime: duration,
  perRecipient: section({ max: count, per: duration }).partial(),
  alertAfter: duration,
  overflowAfter: duration,
  closeReviewAfter: duration,
  label: z.string().trim().min(1).max(100),
  from: sender,
  replyTo: sender,
  canary: section({
    templates: z.array(name).min(1),
    percent: amount.pipe(z.number().max(100)),
    provider: name,
    retry,
  }).partial(),
}).partial();

type WrittenStream = z.output<typeof streamSettings>;

export interface StreamRetry extends RetryPolicy, DeferralPolicy {
  timeout: number;
}

export interface Canary {
  /** Every template if undefined. */
  templates: string[] | undefined;
  percent: number;
  provider: string | undefined;
  retry: StreamRetry;
}

export interface Stream {
  providers: string[];
  priority: number;
  retry: StreamRetry;
  whenUnsure: "review" | "resend";
  /** Undefined leaves it to the provider's event lag. */
  evidenceWindow?: number;
  recovery: "manual" | "automatic";
  suppression: "enforce" | "observe";
  unsubscribe: boolean;
  /** Its mail opens an account, so nobody may see it and it is not kept. */
  secret: boolean;
  /** People may read its mail. */
  readable: boolean;
  /** The default time from when a message is due until it expires. */
  lifetime: number;
  perRecipient?: { max: number; per: number };
  /** How long its mail may wait before an alert. */
  alertAfter?: number;
  /** How long its mail may wait behind a provider's rate before the next provider may take it. */
  overflowAfter?: number;
  /** How long its mail may stay in review before it is closed as `lapsed`. */
  closeReviewAfter?: number;
  /** Its name for recipients. */
  label?: string;
  from?: string;
  replyTo?: string;
  canary?: Canary;
}

const ORDINARY: Omit<Stream, "providers"> = {
  priority: 5,
  retry: {
    base: 2 * SECOND,
    cap: 300 * SECOND,
    attempts: 6,
    elapsed: 30 * MINUTE,
    timeout: 10 * SECOND,
    deferFor: 4 * HOUR,
  },
  whenUnsure: "review",
  recovery: "manual",
  suppression: "enforce",
  unsubscribe: false,
  secret: false,
  readable: false,
  lifetime: DAY,
};

const VERIFICATION: Omit<Stream, "providers"> = {
  ...ORDINARY,
  priority: 1,
  retry: {
    base: 2 * SECOND,
    cap: 32 * SECOND,
    attempts: 5,
    elapsed: 3 * MINUTE,
    timeout: 15 * SECOND,
    deferFor: 30 * MINUTE,
  },
  whenUnsure: "resend",
  evidenceWindow: 30 * SECOND,
};

const PER_RECIPIENT = { max: 10, per: HOUR };

const SIGN_IN: Omit<Stream, "providers"> = {
  ...VERIFICATION,
  secret: true,
  lifetime: 15 * MINUTE,
  perRecipient: PER_RECIPIENT,
  alertAfter: 3 * MINUTE,
};

function builtInStream(streamName: string): Omit<Stream, "providers"> {
  if (streamName === VERIFICATION_STREAM) return VERIFICATION;
  return streamName === SIGN_IN_STREAM ? SIGN_IN : ORDINARY;
}

/** Lays what was written over the built-in stream of that name, key by key. */
export function resolveStream(
  streamName: string,
  { canary, perRecipient, ...written }: WrittenStream,
  providers: string[],
): Stream {
  const builtIn = builtInStream(streamName);
  const merged = { ...builtIn.retry, ...written.retry };
  return {
    ...builtIn,
    providers: providers.slice(0, 1),
    ...written,
    retry: merged,
    perRecipient: perRecipient ? { ...PER_RECIPIENT, ...perRecipient } : builtIn.perRecipient,
    canary: canary && {
      templates: canary.templates,
      percent: canary.percent ?? 100,
      provider: canary.provider,
      retry: { ...merged, ...canary.retry },
    },
  };
}

/** The built-in streams and the written ones. Sign-in mail goes the way of verification unless it has its own. */
export function resolveStreams(
  written: Record<string, WrittenStream | null>,
  providers: string[],
): Record<string, Stream> {
  const all: typeof written = {
    [VERIFICATION_STREAM]: null,
    shipment: null,
    [SIGN_IN_STREAM]: null,
    ...written,
  };
  const [signIn, route] = [all[SIGN_IN_STREAM], all[VERIFICATION_STREAM]?.providers];
  if (route) all[SIGN_IN_STREAM] = { providers: route, ...signIn };
  return Object.fromEntries(
    Object.entries(all).map(([name, stream]) => [name, resolveStream(name, stream ?? {}, providers)]),
  );
}

/** Rules that span keys, which can be checked only once the defaults are in. */
export function* streamFaults(streamName: string, stream: Stream, providers: string[]): Generator<string> {
  const at = `streams.${streamName}`;
  const policies = { retry: stream.retry, "canary.retry": stream.canary?.retry };
  for (const [key, policy] of Object.entries(policies)) {
    if (!policy || policy.cap >= policy.base) continue;
    yield `${at}.${key}.cap is ${formatDuration(policy.cap)}, below ${key}.base (${formatDuration(policy.base)}). Raise cap or lower base.`;
  }
  const named = {
    providers: stream.providers,
    "canary.provider": stream.canary?.provider ? [stream.canary.provider] : [],
  };
  for (const [key, list] of Object.entries(named)) {
    for (const unknown of list.filter((provider) => !providers.includes(provider))) {
      yield `${at}.${key} names "${unknown}", which is not under providers. ${didYouMean(unknown, providers)}`;
    }
  }
  if (new Set(stream.providers).size < stream.providers.length)
    yield `${at}.providers names a provider twice. List each once.`;
  if (streamName === SIGN_IN_STREAM && !stream.secret)
    yield `${at}.secret cannot be off: sign-in mail is always secret. Remove the key, and send other mail on a stream of another name.`;
  if (streamName !== VERIFICATION_STREAM && !stream.secret) return;
  const kind = stream.secret ? "secret" : "verification";
  if (stream.unsubscribe) yield `${at}.unsubscribe cannot be on: ${kind} mail never offers it. Remove the key.`;
  if (stream.readable)
    yield `${at}.readable cannot be on: whoever read ${kind} mail could take over its account. Remove the key.`;
}
