import type { Clock } from "@/lib/base/clock";
import type { Caveat } from "@/lib/policy/evidence";
import type { Scope } from "@/lib/policy/scope";
import type { EventType, Failure, Outcome, RecipientKind, SuppressionReason } from "@/lib/policy/vocabulary";
import type { ProviderType } from "@/lib/settings/providers";

export interface Attachment {
  filename: string;
  /** Base64. */
  content: string;
  contentType?: string;
  /** Makes it an inline part, for `cid:` in the HTML. Without angle brackets. */
  contentId?: string;
}

export interface Recipient {
  kind: RecipientKind;
  name: string | null;
  address: string;
}

/** A rendered mail. Intake has checked it: `to` is one bare address, and no header value holds a line break. */
export interface Mail {
  from: string;
  to: string;
  /** Everyone whom this request mails, `to` first. Absent where that is one address with no name. */
  recipients?: Recipient[];
  /** In `To` or `Cc`, but not mailed by this request. Only a provider that takes an envelope can show them. */
  onlyShown?: Recipient[];
  tags?: Record<string, string>;
  /** One address or several, as `formatSenders` writes them. */
  replyTo?: string;
  subject: string;
  html?: string;
  text?: string;
  /** A list is a header that is given several times. */
  headers?: Record<string, string | string[]>;
  attachments?: Attachment[];
}

export interface SendRequest {
  mail: Mail;
  /** The idempotency key, for a provider that takes one. */
  key: string;
  /** Our id for this message and round, for the provider's metadata. At most 48 letters, digits, `-` and `_`. */
  tag: string;
  timeoutMs: number;
  /** Keeps the lease for this much longer, for a wait that may outlast `timeoutMs`. False if it is lost. */
  renewLease?: (ms: number) => Promise<boolean>;
}

export interface BatchRequest extends Pick<SendRequest, "key" | "timeoutMs"> {
  items: Pick<SendRequest, "mail" | "tag">[];
}

export interface Reply {
  outcome: Outcome;
  /** Only where it is not the usual one for the outcome. `sender` holds that sender's mail, whatever the outcome. */
  scope?: Scope;
  /** The HTTP status or SMTP code; null if no reply came. */
  status: number | null;
  /** The reply's text, or what went wrong without one. The engine redacts and cuts it. */
  body: string;
  requestId: string | null;
  providerMessageId: string | null;
  /** Any hint of a wait, from a header or the body. */
  waitMs: number | null;
  /** The provider knows this key with other content, so an earlier request may have been sent. */
  keyConflict?: boolean;
  /** Addresses that were not mailed and got an answer of their own. The rest of the reply is about the others. */
  refused?: { address: string; reply: Reply }[];
  /** For a batch that the provider went through: each item's own answer, in order. */
  items?: Reply[];
  /** The requests a second that the provider says it allows. */
  statedRate?: number;
}

export interface ProviderEvent {
  /** The same for every copy of one event, so that a repeat is stored once. */
  key: string;
  type: EventType;
  /** The provider's own name for it. */
  label: string;
  /** For `failed`. Null is a bare bounce, which the provider's suppression check must settle. */
  failure: Failure | null;
  /** For a failure that the provider marks as temporary. */
  caveat?: Exclude<Caveat, "bare">;
  /** In the form that `Reply.providerMessageId` has. */
  providerMessageId: string | null;
  tag: string | null;
  /** Null if it does not say whose it is. */
  recipient: string | null;
  /** `recipient` is only what the mail's `To` says. Where there are copies, the event may be anyone's. */
  presumed?: boolean;
  occurredAt: number | null;
  diagnostic: string | null;
}

/** What a provider can do, as data. The engine reads this and never a provider's name. */
export interface Abilities {
  /** How long a repeated key sends nothing, as the provider states it; null if it does not deduplicate. */
  deduplicationWindowMs: number | null;
  /** Whether its events give back our tag. */
  carriesTag: boolean;
  customHeaders: boolean;
  replyTo: boolean;
  attachments: boolean;
  /** Several addresses in one request. */
  copies: boolean;
  /** The recipients' names. */
  displayNames: boolean;
  inlineParts: boolean;
  /** Null where no limit is known. */
  maxMessageBytes: number | null;
  trackingSwitch: "per_message" | "per_domain" | "unknown" | "no_tracking";
  /** With both `feed` and `per_message`, the feed alone may miss events, so open messages are asked about too. */
  events: readonly ("feed" | "per_message" | "webhook")[];
  /** How late an event may show; null where none can come. */
  eventLagMs: number | null;
  /** Whether a send whose reply was lost can be looked for. */
  search: boolean;
  /** Its own limit on reading, in requests a second; null where none is known. */
  pollingLimit: number | null;
  /** How many mails' fates one polling request can tell; null where it is not polled. */
  mailsPerRead: number | null;
  suppressionList: boolean;
  /** The most mails in one request, as its settings have it. */
  batchSize?: number;
  /** What the limit that it states counts: in its replies, or through `readRate`. Absent if it states none. */
  statedRateCounts?: "requests" | "addresses";
  /** Its reads have a limit of their own. Otherwise they are taken to share the limit of sends. */
  readsLimitedApart?: true;
}

/** Awaited before each request that is not a send. The caller keeps the rate by making it wait. */
export type RateLimiter = () => Promise<void>;

export interface SentMail {
  tag: string;
  to: string;
  /** More of its addresses to ask about, for a provider that keeps a record for each. */
  copies?: string[];
  /** When its first request left. */
  since: number;
}

export interface FeedPage {
  events: ProviderEvent[];
  /** Opaque to the caller, which stores it with the events and hands it back for the next page. */
  checkpoint: string;
  /** True while more can be read at once. */
  more: boolean;
  /** A stretch of time whose events the provider had dropped before they were read. */
  gap?: { from: number; to: number };
  /** Called once the events are committed. */
  acknowledge?: () => Promise<void>;
}

export interface IncomingWebhook {
  headers: Headers;
  body: Buffer;
}

export interface WebhookContent {
  events: ProviderEvent[];
  /** For a signature that does not cover the body: the caller refuses this value on any other events. */
  nonce?: string;
  /** Anyone could have written these, so each counts only if its tag and its address are those of a mail that we sent. */
  hearsay?: boolean;
}

export interface ListedSuppression {
  address: string;
  reason: SuppressionReason;
  diagnostic: string | null;
}

export type LiftResult = { lifted: true } | { lifted: false; why: string };

export interface SuppressionList {
  /** Why the provider suppresses this address, or null if it does not. */
  check(address: string, limiter: RateLimiter): Promise<SuppressionReason | null>;
  list(limiter: RateLimiter): AsyncIterable<ListedSuppression>;
  /** An address that is not listed counts as lifted. */
  lift(address: string, limiter: RateLimiter): Promise<LiftResult>;
}

export interface Finding {
  check: string;
  level: "ok" | "warning" | "problem";
  summary: string;
  fix: string | null;
  /** The question got no answer, so this says nothing of what was asked about. */
  unanswered?: boolean;
}

/** `send` never throws, and never repeats a request that may have been taken. Every other method throws a `ReadError` when it gets no usable answer. */
export interface Provider {
  readonly name: string;
  readonly type: ProviderType;
  readonly abilities: Abilities;
  /** Credentials that it might echo, for redaction. */
  readonly secrets: readonly string[];
  send(request: SendRequest): Promise<Reply>;
  readonly batches?: {
    carries(mail: Mail): boolean;
    /** As `send`. The same items must give the same bytes. */
    send(request: BatchRequest): Promise<Reply>;
  };
  /** The account's sending rate, a second, for a provider that does not state it in its replies. */
  readRate?(limiter: RateLimiter): Promise<number | null>;
  /** What this provider cannot carry. Routing passes it over for such mail. */
  refuses(mail: Mail): { field: string; message: string } | null;
  /** One page of the account's events, overlap included. Without a checkpoint it starts at `since`. */
  readFeed?(from: { checkpoint: string | null; since: number }, limiter: RateLimiter): Promise<FeedPage>;
  /** `send` is for a provider that cannot look a mail up by the id that it gave. */
  eventsOf?(providerMessageId: string, limiter: RateLimiter, send?: SentMail): Promise<ProviderEvent[]>;
  /** Events that carry this tag. None proves nothing. */
  search?(send: SentMail, limiter: RateLimiter): Promise<ProviderEvent[]>;
  /** Null if the request fails the provider's check. */
  readWebhook?(request: IncomingWebhook): Promise<WebhookContent | null>;
  readonly suppressions?: SuppressionList;
  /** Checks credentials, tracking and the like, without sending mail. */
  diagnose(from: string): Promise<Finding[]>;
  close(): Promise<void>;
}

/** Where the successor of a token in the settings outlasts the process. `origin` is that token. */
export interface TokenStore {
  read(origin: string): Promise<string | undefined>;
  write(origin: string, newest: string): Promise<void>;
}

export interface ProviderTools {
  clock: Clock;
  /** Absent where there is no ledger. */
  tokenStore?: TokenStore;
}

export class ReadError extends Error {
  override readonly name = "ReadError";
  readonly throttled: boolean;
  readonly waitMs: number | null;
  /** Null if no reply came. */
  readonly status: number | null;

  constructor(message: string, hint: { throttled?: boolean; waitMs?: number | null; status?: number | null } = {}) {
    super(message);
    this.throttled = hint.throttled ?? false;
    this.waitMs = hint.waitMs ?? null;
    this.status = hint.status ?? null;
  }
}

export const isReadError = (error: unknown): error is ReadError => error instanceof Error && error.name === "ReadError";
