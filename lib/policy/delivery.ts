import type { DeferralPolicy, RetryPolicy } from "./retry";
import {
  type CloseReason,
  type DelayReason,
  FAILURES,
  type MessageReason,
  type MessageState,
  type RecipientKind,
  type StatusClass,
} from "./vocabulary";

/** What is known of one round, weakest first. The strongest wins, so order and repetition do not matter. */
export const EVIDENCE = ["accepted", "delivered", ...FAILURES, "confirmed"] as const;
export type Evidence = (typeof EVIDENCE)[number];

/** The part of a message that changes: all that `transition` reads and writes. */
export interface Delivery {
  id: string;
  version: number;
  stream: string;
  /** For good, whatever its stream's settings become. */
  secret: boolean;
  canary: boolean;
  verificationId: string | null;
  /** Null until a failure tells it, in mail that 0.1.0 took in or that was rendered again. */
  senderHash: string | null;
  expiresAt: number;
  /** When it first fell due. Null once a provider has accepted it, and in mail that 0.1.0 took in. */
  unsentSince: number | null;
  /** Null where the mail has one address. See copies.ts. */
  kind: RecipientKind | null;
  /** The delivery in whose request this one goes. */
  leadId: string | null;

  state: MessageState;
  reason: MessageReason | null;
  changedAt: number;
  /** The queue that it waits in; see routing.ts. */
  lane: string;
  /** When the engine next acts: the next attempt, the end of the lease, or the end of the wait for evidence. */
  dueAt: number | null;
  /** The time before which `provider` asked not to be tried again. */
  notBefore: number | null;
  /** A close that came while an attempt was in flight. It takes effect unless that attempt is accepted. */
  closeAfter: CloseReason | null;

  round: number;
  /** Null until the round's first attempt. A provider's key window is measured from here. */
  roundStartedAt: number | null;
  evidence: Evidence | null;
  /** The provider of the latest attempt. */
  provider: string | null;
  providerMessageId: string | null;
  statusClass: StatusClass | null;

  attemptCount: number;
  /** The current budget's attempts and time. Probes and queueing count for neither. */
  spentAttempts: number;
  spentMs: number;
  /** `unavailable` replies in a row from `provider`. */
  strikes: number;
  recovered: boolean;
  /** Deferrals, which the budget does not count, and the time of the first. */
  deferrals: number;
  deferredSince: number | null;

  inDoubt: boolean;
  /** A person or `whenUnsure` has allowed one more copy, whether or not the provider would deduplicate it. */
  mayRepeat: boolean;
  /** Its recipients changed while it was in doubt, so no repeat could be deduplicated. */
  keySpent: boolean;
  possibleDuplicate: boolean;
}

/** What a transition may know beyond the snapshot. It never sees what kind of provider a name stands for. */
export interface Rules {
  now: number;
  /** From 0 up to 1. */
  random: number;
  retry: RetryPolicy & DeferralPolicy;
  whenUnsure: "review" | "resend";
  /** The failover order for this message. */
  providers: readonly string[];
  /** How long a provider is trusted to deduplicate a key; 0 if it does not. */
  keyWindowMs(provider: string): number;
  evidenceWindowMs(provider: string): number;
}

export type Refusal = "wrong_state" | "duplicate_risk" | "suppressed" | "expired";

/** The changes that a fact calls for. `after` is `before` itself when there are none. */
export interface Step<D extends Delivery = Delivery> {
  before: D;
  after: D;
  delay?: { delayMs: number; delayReason: DelayReason };
  /** The reply said that the mailbox does not exist. */
  suppress?: boolean;
  /** Given when the fact is about this address alone: what changes for those that travel with it. */
  others?: Partial<Delivery>;
  /** Why a person's action cannot be taken. */
  refusal?: Refusal;
}

/** What one rule decides: the fields to change, if any, and what follows from it. */
export type Effect = Omit<Step, "before" | "after"> & { set?: Partial<Delivery> };

/** Its next request goes under a key of its own. */
export const nextRound = ({ round }: Delivery): Partial<Delivery> => ({
  round: round + 1,
  roundStartedAt: null,
  evidence: null,
  providerMessageId: null,
  inDoubt: false,
  keySpent: false,
});

export const toReview = (reason: MessageReason): Partial<Delivery> => ({ state: "needs_review", reason, dueAt: null });
export const toQueue = (dueAt: number): Partial<Delivery> => ({ state: "pending_delivery", reason: null, dueAt });

/** Whether the provider that may already hold this message would still take a repeat for the same request. */
export function deduplicates({ provider, roundStartedAt, keySpent }: Delivery, rules: Rules): boolean {
  return provider !== null && !keySpent && rules.now < (roundStartedAt ?? rules.now) + rules.keyWindowMs(provider);
}

/** The key that goes to the provider. A later round needs its own, or the first answer would be replayed. */
export function providerKey(idempotencyKey: string, id: string, round: number): string {
  return round === 1 ? idempotencyKey : `sl:${id}:${round}`;
}

/** Our id in the provider's metadata, in the alphabet that every provider allows. */
export const tagOf = (id: string, round: number): string => `${id}_${round}`;

export function readTag(tag: string): { id: string; round: number } | null {
  const [, id, round] = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})_(\d{1,6})$/.exec(tag) ?? [];
  return id ? { id, round: Number(round) } : null;
}
