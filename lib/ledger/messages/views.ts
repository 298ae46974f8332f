import { z } from "zod";
import { SCOPES } from "@/lib/policy/scope";
import {
  DELAY_REASONS,
  EVENT_TYPES,
  FAILURES,
  MESSAGE_REASONS,
  MESSAGE_STATES,
  OUTCOMES,
  RECIPIENT_KINDS,
  ROUTE_REASONS,
  STATUS_CLASSES,
  VERIFICATION_STATUSES,
} from "@/lib/policy/vocabulary";

// The records as the API and outgoing webhooks show them.

const time = z.iso.datetime();
const state = z.enum(MESSAGE_STATES);
const reason = z.enum(MESSAGE_REASONS).nullable();
const statusClass = z.enum(STATUS_CLASSES).nullable().describe("How the latest failure came.");
const version = z.int().describe("Rises with every change.");

const inDoubt = z.boolean().describe("A request may have been accepted without our knowing.");
const acceptedAt = time.nullable().describe("When a provider last took it.");
const deliveredAt = time.nullable().describe("When the recipient's server took it.");

const copyView = z.object({
  id: z.uuid().describe("It can be read, retried and closed under this id, as a message can."),
  kind: z.enum(RECIPIENT_KINDS),
  addressMasked: z.string(),
  state,
  reason,
  statusClass,
  inDoubt,
  acceptedAt,
  deliveredAt,
});

export const messageView = z
  .object({
    id: z.uuid(),
    version,
    idempotencyKey: z.string(),
    app: z.string(),
    stream: z.string(),
    secret: z.boolean().describe("It has no preview, and its content is not kept once it is accepted or expires."),
    state,
    reason,
    statusClass,
    toMasked: z.string().describe("Its recipient: the first of `to`, `cc` and `bcc` that was not suppressed."),
    copies: z.array(copyView).describe("Its other addresses, each with its own result."),
    copyOf: z.uuid().nullable().describe("For a copy, its message."),
    tags: z.record(z.string(), z.string()),
    accountId: z.string().nullable(),
    reference: z.string().nullable(),
    verificationId: z.uuid().nullable(),
    template: z.string().nullable(),
    templateVersion: z.string().nullable(),
    locale: z.string().nullable(),
    canary: z.boolean(),
    provider: z.string().nullable(),
    providerMessageId: z.string().nullable(),
    round: z.int(),
    attemptCount: z.int(),
    inDoubt,
    possibleDuplicate: z.boolean(),
    nextAttemptAt: time.nullable(),
    sendAt: time.nullable().describe("As the app gave it."),
    expiresAt: time,
    acceptedAt,
    deliveredAt,
    changedAt: time.describe("When it entered its state."),
    createdAt: time,
  })
  .meta({ id: "Message" });

/** A webhook and the answer to a send have no subject. */
export const listedMessageView = messageView.extend({
  subject: z.string().nullable().describe("Null unless its stream is `readable`, and once its content is removed."),
});

export const attemptView = z
  .object({
    number: z.int(),
    round: z.int(),
    provider: z.string(),
    routeReason: z.enum(ROUTE_REASONS).describe("Why this provider was chosen."),
    batchSize: z.int().describe("How many mails its request held."),
    startedAt: time,
    finishedAt: time.nullable(),
    outcome: z.enum(OUTCOMES).nullable().describe("Null while the request is in flight."),
    scope: z.enum(SCOPES).nullable().describe("What a failure was about, and so what else waited for it."),
    status: z.int().nullable(),
    body: z.string().nullable().describe("Redacted, and cut at 4,096 bytes."),
    providerRequestId: z.string().nullable(),
    delayMs: z.int().nullable(),
    delayReason: z.enum(DELAY_REASONS).nullable(),
  })
  .meta({ id: "Attempt" });

export const eventView = z
  .object({
    type: z.enum(EVENT_TYPES),
    label: z.string().describe("The provider's own name for it."),
    failure: z.enum(FAILURES).nullable(),
    round: z.int().nullable(),
    provider: z.string(),
    diagnostic: z.string().nullable(),
    occurredAt: time.nullable(),
    receivedAt: time,
  })
  .meta({ id: "Event" });

export const verificationView = z
  .object({
    id: z.uuid(),
    version,
    app: z.string(),
    accountId: z.string(),
    reference: z.string().nullable(),
    emailMasked: z.string(),
    status: z.enum(VERIFICATION_STATUSES),
    reason: z.string().nullable(),
    method: z.enum(["link", "code"]),
    ownLink: z.boolean(),
    expiresAt: time,
    verifiedAt: time.nullable(),
    createdAt: time,
    delivery: z.object({ messageId: z.uuid(), state, reason }),
  })
  .meta({ id: "Verification" });

export type MessageView = z.output<typeof messageView>;
export type ListedMessage = z.output<typeof listedMessageView>;
export type AttemptView = z.output<typeof attemptView>;
export type EventView = z.output<typeof eventView>;
export type VerificationView = z.output<typeof verificationView>;
