import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { EVIDENCE } from "@/lib/policy/delivery";
import { ROUTE_KINDS } from "@/lib/policy/routing";
import {
  CLOSE_REASONS,
  MESSAGE_REASONS,
  MESSAGE_STATES,
  RECIPIENT_KINDS,
  STATUS_CLASSES,
} from "@/lib/policy/vocabulary";
import { bytes, instant } from "../columns";

// A message is three rows with one id. Postgres writes every index again when a row changes, so the look-up indexes
// and the content stay away from the row that does. Ids sort by time of intake. Foreign keys would cost each attempt
// a lock, so the one function that deletes messages deletes from every table.

/** A digest of each field of the request, which tells a replay from a conflict and names what differs. */
export type Digests = Record<string, string>;

/** Callers put addresses in keys and account ids too, so these are sealed with the recipient. */
export interface Envelope {
  to: string;
  idempotencyKey: string;
  accountId: string | null;
  reference: string | null;
  digests: Digests;
  tags?: Record<string, string>;
  /** The names of headers that came with the mail and were left out of it. */
  droppedHeaders?: string[];
}

/** Identity. A copy's row leads only from its address. */
export const messages = pgTable(
  "messages",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    keyHash: text("key_hash").notNull(),
    /** The key that it had, once it was cancelled and another message took that. */
    formerKeyHash: text("former_key_hash"),
    addressHash: text("address_hash").notNull(),
    localPartHash: text("local_part_hash").notNull(),
    accountHash: text("account_hash"),
    referenceHash: text("reference_hash"),
    /** Of the account id and the reference as search folds them. Null where folding changes nothing. */
    foldedAccountHash: text("folded_account_hash"),
    foldedReferenceHash: text("folded_reference_hash"),
    /** Of the recipient and the content together: equal under two keys, it marks a suspected duplicate. */
    contentHash: text("content_hash").notNull(),

    /** Of the app, the stream and the mailbox together, where the stream has a cap for each recipient. */
    capHash: text("cap_hash"),
    /** Of each tag's name and value together. */
    tagHashes: text("tag_hashes").array(),
    templateVersion: text("template_version"),
    locale: text("locale"),
    /** The W3C trace context of the request that brought it. */
    traceparent: text("traceparent"),
    envelope: bytes("envelope").$type<Sealed<Envelope>>().notNull(),
  },
  (table) => [
    uniqueIndex("messages_key").on(table.keyHash),
    // Suspected duplicates are found from these two alone.
    index("messages_content").on(table.id, table.contentHash),
    index("messages_same_content").on(table.contentHash, table.id).concurrently(),
    index("messages_address").on(table.addressHash),
    index("messages_local_part").on(table.localPartHash),
    index("messages_account").on(table.accountHash).where(sql`account_hash is not null`),
    index("messages_reference").on(table.referenceHash).where(sql`reference_hash is not null`),
    index("messages_folded_account").on(table.foldedAccountHash).where(sql`folded_account_hash is not null`),
    index("messages_folded_reference").on(table.foldedReferenceHash).where(sql`folded_reference_hash is not null`),
    index("messages_cap").on(table.capHash, table.createdAt).where(sql`cap_hash is not null`).concurrently(),
    index("messages_tags").using("gin", table.tagHashes).where(sql`tag_hashes is not null`).concurrently(),
    index("messages_former_key").on(table.formerKeyHash).where(sql`former_key_hash is not null`),
  ],
);

/** What lists and exports show of a mail. It is sealed apart, so that they never open a body or a file. */
export interface Heading {
  from: string;
  subject: string;
}

/** Content, which retention removes before the rest. `lib/ledger/messages/content.ts` says what it holds. */
export const contents = pgTable(
  "contents",
  {
    id: uuid("id").primaryKey(),
    sealed: bytes("sealed").notNull(),
    /** Null where an upgrade found the content damaged. */
    heading: bytes("heading").$type<Sealed<Heading>>(),
    bodyId: uuid("body_id"),
  },
  (table) => [index("contents_body").on(table.bodyId).where(sql`body_id is not null`)],
);

/** The parts and files of one mail that became several messages. It goes with the last of their contents. */
export const bodies = pgTable("bodies", {
  id: uuid("id").primaryKey(),
  sealed: bytes("sealed").notNull(),
});

/**
 * The stream of a delivery that is in the queue. Only one index knows this expression, so a query that uses it gets that
 * index whatever the statistics say. Taken on an empty queue, they make every index on `state` look as good.
 */
export const QUEUED_STREAM = sql`(case when state = 'pending_delivery' then stream end)`;

/** What the deliveries of one queue have in common. The last part puts due retries before untried mail. */
export const QUEUE_KEY = [
  QUEUED_STREAM,
  sql`app`,
  sql`canary`,
  sql`route`,
  sql`coalesce(route_provider, '')`,
  sql`(attempt_count = 0)`,
] as const;

export const IS_RETRYING = sql`state = 'pending_delivery' and attempt_count > 0`;

/** The members of a collapse group that count, in order of `sequence` and then of arrival. */
export const IS_RANKED = sql`collapse_hash is not null and reason is distinct from 'cancelled'`;

/** Those that may yet be sent without a lift. A group has few, however often its key has been used. */
export const IS_OPEN_IN_GROUP = sql`collapse_hash is not null and evidence is null
  and state in ('pending_delivery', 'sending', 'unconfirmed', 'needs_review')`;

/** Secret mail that may still have its content. */
export const HOLDS_SECRET = sql`secret and evidence is null and state <> 'closed'`;

/** A verification's mail that no provider has taken, and that one still could. */
export const IS_UNSENT_LINK = sql`verification_id is not null and evidence is null and state <> 'undeliverable'`;

/** State. `lib/policy/delivery.ts` says what each column means. */
export const deliveries = pgTable(
  "deliveries",
  {
    id: uuid("id").primaryKey(),
    version: integer("version").notNull(),
    app: text("app").notNull().default(DEFAULT_APP),
    stream: text("stream").notNull(),
    secret: boolean("secret").notNull().default(false),
    template: text("template"),
    addressHash: text("address_hash").notNull(),
    /** The recipient's, in the clear. */
    domain: text("domain").notNull(),
    senderHash: text("sender_hash"),
    senderDomain: text("sender_domain"),
    /** For a copy, the message that it belongs to. A copy has its own rows in `messages` and here, and no content. */
    copyOf: uuid("copy_of"),
    kind: text("kind", { enum: RECIPIENT_KINDS }),
    canary: boolean("canary").notNull(),
    verificationId: uuid("verification_id"),
    expiresAt: instant("expires_at").notNull(),
    sendAt: instant("send_at"),
    sendNow: boolean("send_now").notNull().default(false),
    collapseHash: text("collapse_hash"),
    /** Its place in its collapse group. Mail that came with none takes the highest so far. */
    sequence: bigint("sequence", { mode: "number" }),

    state: text("state", { enum: MESSAGE_STATES }).notNull(),
    reason: text("reason", { enum: MESSAGE_REASONS }),
    changedAt: instant("changed_at").notNull(),
    route: text("route", { enum: ROUTE_KINDS }).notNull().default("usual"),
    routeProvider: text("route_provider"),
    dueAt: instant("due_at"),
    notBefore: instant("not_before"),
    closeAfter: text("close_after", { enum: CLOSE_REASONS }),

    round: integer("round").notNull(),
    roundStartedAt: instant("round_started_at"),
    itemId: uuid("item_id"),
    batchId: uuid("batch_id"),
    requestSize: integer("request_size"),
    credential: text("credential"),
    evidence: text("evidence", { enum: EVIDENCE }),
    acceptedAt: instant("accepted_at"),
    deliveredAt: instant("delivered_at"),
    provider: text("provider"),
    providerMessageId: text("provider_message_id"),
    statusClass: text("status_class", { enum: STATUS_CLASSES }),

    attemptCount: integer("attempt_count").notNull(),
    spentAttempts: integer("spent_attempts").notNull(),
    spentMs: bigint("spent_ms", { mode: "number" }).notNull(),
    strikes: integer("strikes").notNull(),
    recovered: boolean("recovered").notNull(),
    deferrals: integer("deferrals").notNull().default(0),
    deferredSince: instant("deferred_since"),

    inDoubt: boolean("in_doubt").notNull(),
    mayRepeat: boolean("may_repeat").notNull(),
    possibleDuplicate: boolean("possible_duplicate").notNull(),
  },
  (table) => [
    // Keeps the cost of a claim apart from the size of the ledger.
    index("deliveries_queue")
      .on(...QUEUE_KEY, table.dueAt)
      .where(sql`${QUEUED_STREAM} is not null`),
    index("deliveries_retrying").on(table.dueAt).where(IS_RETRYING),
    index("deliveries_ranked").on(table.collapseHash, table.sequence, sql`coalesce(copy_of, id)`).where(IS_RANKED),
    index("deliveries_open_in_group").on(table.collapseHash).where(IS_OPEN_IN_GROUP),
    index("deliveries_expiry").on(table.expiresAt).where(sql`state = 'pending_delivery'`),
    index("deliveries_in_doubt").on(table.provider).where(sql`in_doubt`),
    index("deliveries_state").on(table.state, table.id),
    index("deliveries_failed").on(table.changedAt).where(sql`state in ('undeliverable', 'needs_review')`),
    // Review can hold a month's mail, which every page counts. This has all that they read of it.
    index("deliveries_review")
      .on(
        table.stream,
        table.secret,
        table.reason,
        table.statusClass,
        table.provider,
        table.app,
        table.kind,
        table.changedAt,
        table.addressHash,
        table.copyOf,
        table.id,
      )
      .where(sql`state = 'needs_review'`)
      .concurrently(),
    index("deliveries_unsent_links").on(table.verificationId).where(IS_UNSENT_LINK).concurrently(),
    index("deliveries_possible_duplicate").on(table.id).where(sql`possible_duplicate`),
    index("deliveries_secret").on(table.expiresAt).where(HOLDS_SECRET).concurrently(),
    index("deliveries_app").on(table.app, table.id).where(sql`app <> 'default'`).concurrently(),
    index("deliveries_copies").on(table.copyOf).where(sql`copy_of is not null`).concurrently(),
    index("deliveries_items").on(table.itemId).where(sql`item_id is not null`),
    index("deliveries_batches").on(table.batchId).where(sql`batch_id is not null`),
  ],
);

/** Messages of which an upgrade has yet to read the sealed parts. No process starts until it is empty. */
export const unconverted = pgTable("unconverted", { id: uuid("id").primaryKey() });

/** A request that came again under a key already used. */
export const keyRepeats = pgTable(
  "key_repeats",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    messageId: uuid("message_id").notNull(),
    kind: text("kind", { enum: ["replay", "conflict"] }).notNull(),
    /** For a conflict, the names of the fields that differ. */
    fields: text("fields").array().notNull(),
  },
  (table) => [index("key_repeats_message").on(table.messageId)],
);

export type MessageRow = typeof messages.$inferSelect;
export type DeliveryRow = typeof deliveries.$inferSelect;
