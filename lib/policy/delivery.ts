import type { DeferralPolicy, RetryPolicy } from "./retry";
import type { Route } from "./routing";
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

/** One address of one message: all that `transition` reads and writes. */
export interface Delivery extends Route {
  id: string;
  version: number;
  /** For a further address of a message, that message. */
  copyOf: string | null;
  /** Null where the message has one address. */
  kind: RecipientKind | null;
  stream: string;
  /** For good, whatever its stream's settings become. */
  secret: boolean;
  canary: boolean;
  verificationId: string | null;
  /** Null in old mail whose content was gone before senders were recorded. */
  senderHash: string | null;
  senderDomain: string | null;

  // What the app asked for. Each address has it, so that the gate reads one row. No retry or failure changes it.
  sendAt: number | null;
  expiresAt: number;
  /** Of the app, the first recipient and the collapse key together. */
  collapseHash: string | null;

  /** A person has asked for it to go before `sendAt`. */
  sendNow: boolean;
  state: MessageState;
  reason: MessageReason | null;
  changedAt: number;

  /** When the engine next acts: the next attempt, the end of the lease, or the end of the wait for evidence. */
  dueAt: number | null;
  /** The time before which `provider` asked not to be tried again. */
  notBefore: number | null;
  /** A close that met mail in flight, or mail that turned out to have gone. It takes effect if that fails. */
  closeAfter: CloseReason | null;

  round: number;
  /** Null until the round's first attempt. A provider's key window is measured from here. */
  roundStartedAt: number | null;
  /** The round's request; see request.ts. `requestSize` is how many deliveries it was made of. */
  itemId: string | null;
  batchId: string | null;
  requestSize: number | null;
  /** A hash of the provider's key and address under which its latest request was made. */
  credential: string | null;
  evidence: Evidence | null;
  acceptedAt: number | null;
  deliveredAt: number | null;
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
  credentialOf(provider: string): string | null;
}

export type Refusal = "wrong_state" | "duplicate_risk" | "suppressed" | "expired" | "superseded" | "not_allowed";

/** The changes that a fact calls for. `after` is `before` itself when there are none. */
export interface Step<D extends Delivery = Delivery> {
  before: D;
  after: D;
  delay?: { delayMs: number; delayReason: DelayReason };
  /** The reply said that the mailbox does not exist. */
  suppress?: boolean;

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
  itemId: null,
  batchId: null,
  requestSize: null,
});

export const toReview = (reason: MessageReason): Partial<Delivery> => ({ state: "needs_review", reason, dueAt: null });
export const toQueue = (dueAt: number): Partial<Delivery> => ({ state: "pending_delivery", reason: null, dueAt });

export const toClosed = (reason: MessageReason): Partial<Delivery> => ({ state: "closed", reason, dueAt: null });

/** Whether a provider took this mail in any round, or may have. */
export const mayHaveGone = ({ inDoubt, acceptedAt, possibleDuplicate }: Delivery): boolean =>
  inDoubt || acceptedAt !== null || possibleDuplicate;

/** Whether the provider that may already hold this request would still take a repeat for the same one. */
export function deduplicates({ provider, roundStartedAt, credential }: Delivery, rules: Rules): boolean {
  // Another credential may be another account's, which has never seen this key.
  if (provider === null || (credential !== null && credential !== rules.credentialOf(provider))) return false;
  return rules.now < (roundStartedAt ?? rules.now) + rules.keyWindowMs(provider);
}

export function awaitEvidence({ provider }: Delivery, rules: Rules): Partial<Delivery> {
  if (provider === null) return toReview("outcome_unknown");
  return { state: "unconfirmed", reason: null, dueAt: rules.now + rules.evidenceWindowMs(provider) };
}
