import type {
  DelayReason,
  EventType,
  Failure,
  MessageReason,
  MessageState,
  Outcome,
  RouteReason,
  StatusClass,
  VerificationStatus,
} from "../../lib/policy/vocabulary";

// Times are RFC 3339 text. Sets of states and reasons may grow, so give each `switch` a default.

export type { MessageReason, MessageState, Outcome, StatusClass, VerificationStatus };

export interface TemplateContent {
  template: string;
  data?: Record<string, unknown>;
  locale?: string;
  timeZone?: string;
}

export type WrittenContent = { subject: string } & ({ html: string; text?: string } | { html?: string; text: string });

export type NewMessage = (TemplateContent | WrittenContent) & {
  stream: string;
  /** Each is `ann@example.com` or `Ann Lee <ann@example.com>`; 50 in all. */
  to: string | string[];
  cc?: string | string[];
  bcc?: string | string[];
  tags?: Record<string, string>;
  accountId?: string;
  reference?: string;
  from?: string;
  replyTo?: string | string[];
  headers?: Record<string, string>;
  /** `content` is base64. `contentId` makes an inline part, for `cid:` in the HTML. */
  attachments?: { filename: string; content: string; contentType?: string; contentId?: string }[];
  /** Of the unsent messages with this key and recipient, only the highest `sequence` goes out. */
  collapseKey?: string;
  sequence?: number;
  sendAt?: string;
  expiresAt?: string;
};

/** One of a message's other addresses, with its own result. */
export interface Copy {
  id: string;
  kind: "to" | "cc" | "bcc";
  addressMasked: string;
  state: MessageState;
  reason: MessageReason | null;
  statusClass: StatusClass | null;
  inDoubt: boolean;
  acceptedAt: string | null;
  deliveredAt: string | null;
}

export interface Message {
  id: string;
  /** Rises with every change. */
  version: number;
  idempotencyKey: string;
  app: string;
  stream: string;
  /** It has no preview, and its content is not kept once it is accepted or expires. */
  secret: boolean;
  state: MessageState;
  reason: MessageReason | null;
  statusClass: StatusClass | null;
  toMasked: string;
  copies: Copy[];
  /** For a copy that is read under its own id, its message. */
  copyOf: string | null;
  tags: Record<string, string>;
  accountId: string | null;
  reference: string | null;
  verificationId: string | null;
  template: string | null;
  templateVersion: string | null;
  locale: string | null;
  canary: boolean;
  provider: string | null;
  providerMessageId: string | null;
  round: number;
  attemptCount: number;
  /** A request may have been accepted without Sendledger knowing. */
  inDoubt: boolean;
  possibleDuplicate: boolean;
  nextAttemptAt: string | null;
  sendAt: string | null;
  expiresAt: string;
  acceptedAt: string | null;
  deliveredAt: string | null;
  changedAt: string;
  createdAt: string;
}

export interface Attempt {
  number: number;
  round: number;
  provider: string;
  routeReason: RouteReason;
  /** How many mails its request held. */
  batchSize: number;
  startedAt: string;
  finishedAt: string | null;
  outcome: Outcome | null;
  /** What a failure was about, and so what else waited for it. */
  scope: "message" | "recipient" | "sender" | "provider" | null;
  status: number | null;
  body: string | null;
  providerRequestId: string | null;
  delayMs: number | null;
  delayReason: DelayReason | null;
}

export interface ProviderEvent {
  type: EventType;
  label: string;
  failure: Failure | null;
  round: number | null;
  provider: string;
  diagnostic: string | null;
  occurredAt: string | null;
  receivedAt: string;
}

/** Whether this key can take an action now. */
export interface Offer {
  action: string;
  allowed: boolean;
  why: string | null;
  /** The fields that the request must have. */
  needs: string[];
}

export interface ListedMessage extends Message {
  /** Null unless its stream is `readable`, and once its content is removed. */
  subject: string | null;
}

export interface MessageDetail extends ListedMessage {
  actions: Offer[];
  attempts: Attempt[];
  events: ProviderEvent[];
}

export interface Problem {
  status: number;
  code: string;
  detail: string;
  field?: string;
}

/** Has `message` or `error`. */
export interface BatchItem {
  status: number;
  message?: Message;
  replayed?: boolean;
  error?: Problem;
}

export interface NewVerification extends Partial<TemplateContent> {
  accountId: string;
  email: string;
  reference?: string;
  /** `code` mails six digits in place of a link. Pass what the person types to `confirmCode`. */
  method?: "link" | "code";
  /** Where the hosted page sends the person once they confirm. */
  redirectUrl?: string;
  /** The app's own link. Call `complete` when it is confirmed. The fields below go only with it. */
  link?: string;
  expiresAt?: string;
  subject?: string;
  html?: string;
  text?: string;
}

export interface Verification {
  app: string;
  id: string;
  /** Rises with every change. */
  version: number;
  accountId: string;
  reference: string | null;
  emailMasked: string;
  status: VerificationStatus;
  reason: string | null;
  method: "link" | "code";
  ownLink: boolean;
  expiresAt: string;
  verifiedAt: string | null;
  createdAt: string;
  delivery: { messageId: string; state: MessageState; reason: MessageReason | null };
}

export interface VerificationDetail extends Verification {
  actions: Offer[];
}

export interface SuppressionCause {
  reason: "invalid_recipient" | "complaint" | "unsubscribe" | "manual";
  source: "reply" | "event" | "recipient" | "person" | "import" | "provider";
  importId: string | null;
  messageId: string | null;
  diagnostic: string | null;
  createdAt: string;
}

/** Its own fields show its strongest cause. */
export interface Suppression extends Omit<SuppressionCause, "importId"> {
  id: string;
  version: number;
  email: string;
  /** Null covers every stream. */
  stream: string | null;
  causes: SuppressionCause[];
  liftedAt: string | null;
}

export interface ConfirmedVerification extends Verification {
  /** The address that was proved. Check that it is still the account's. */
  email: string;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export type PageQuery = { limit?: number; cursor?: string };

export type MessageQuery = PageQuery & {
  state?: MessageState;
  reason?: MessageReason;
  statusClass?: StatusClass | "other";
  /** A provider accepted it, whatever came after. */
  sent?: boolean;
  /** The address that it is from. */
  sender?: string;
  /** The recipient's. */
  domain?: string;
  fate?: "delivered" | "deferred" | "bounced" | "refused" | "complaints";
  /** Waiting mail that should have gone by now. */
  due?: boolean;
  app?: string;
  /** `name:value`. */
  tag?: string;
} & Partial<
    Record<
      "stream" | "template" | "provider" | "accountId" | "reference" | "idempotencyKey" | "to" | "since" | "until",
      string
    >
  >;

export type VerificationQuery = PageQuery & { accountId?: string; status?: VerificationStatus };

export type WebhookEvent = { timestamp: string } & (
  | { type: `message.${Exclude<MessageState, "pending_delivery" | "sending"> | "copy_failed"}`; data: Message }
  | { type: "verification.verified"; data: ConfirmedVerification }
  | { type: `verification.${Exclude<VerificationStatus, "verified"> | "resend_requested"}`; data: Verification }
  | { type: "suppression.added" | "suppression.lifted"; data: Suppression }
);

export interface InboxEntry {
  id: string;
  to: string;
  subject: string;
  receivedAt: string;
}

export interface InboxMail extends InboxEntry {
  /** False beside a real provider, unless its stream is `readable`. Then it has no subject, body or links. */
  readable: boolean;
  linksHidden: boolean;
  from: string;
  html: string | null;
  text: string | null;
  /** Where its links lead: those of its HTML in order, and then those of its text. */
  links: string[];
  headers: Record<string, string>;
  attachments: { filename: string | null; contentType: string; size: number; inline: boolean }[];
}

export type InboxQuery = PageQuery & { to?: string };
