import { sql } from "drizzle-orm";
import { boolean, index, integer, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { VERIFICATION_STATUSES } from "@/lib/policy/vocabulary";
import { bytes, instant } from "../columns";
import type { Digests } from "./messages";

export interface VerificationEnvelope {
  accountId: string;
  email: string;
  reference?: string;
  /** Absent for a link. */
  method?: "code";
  redirectUrl?: string;
  /** What a resend renders from. */
  content: {
    template?: string;
    data?: Record<string, unknown>;
    locale?: string;
    timeZone?: string;
    subject?: string;
    html?: string;
    text?: string;
  };
  /** The app's own newest link. */
  link?: string;
}

/** `lib/policy/verification.ts` says what the columns that change mean. */
export const verifications = pgTable(
  "verifications",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    app: text("app").notNull().default(DEFAULT_APP),
    accountHash: text("account_hash").notNull(),
    addressHash: text("address_hash").notNull(),
    /** The app made the link, and calls `complete`. */
    ownLink: boolean("own_link").notNull(),
    envelope: bytes("envelope").$type<Sealed<VerificationEnvelope>>().notNull(),

    version: integer("version").notNull(),
    status: text("status", { enum: VERIFICATION_STATUSES }).notNull(),
    reason: text("reason"),
    final: boolean("final").notNull(),
    messageId: uuid("message_id").notNull(),
    expiresAt: instant("expires_at").notNull(),
    verifiedAt: instant("verified_at"),

    /** The person who is working on it, so that two do not. */
    takenBy: text("taken_by"),
    takenById: text("taken_by_id"),
    takenAt: instant("taken_at"),
  },
  (table) => [
    uniqueIndex("verifications_live").on(table.accountHash).where(sql`not final`),
    index("verifications_account").on(table.accountHash),
    index("verifications_address").on(table.addressHash),
    index("verifications_expiry").on(table.expiresAt).where(sql`status = 'pending'`),
    index("verifications_status").on(table.status, table.id),
  ],
);

/** One link, and the one message that carries it. */
export const links = pgTable(
  "links",
  {
    messageId: uuid("message_id").primaryKey(),
    verificationId: uuid("verification_id").notNull(),
    /** Null for the app's own link, which we cannot confirm. */
    tokenHash: text("token_hash"),
    /** Where it is a code and no link: of the code and the verification's id together. */
    codeHash: text("code_hash"),
    wrongTries: integer("wrong_tries").notNull().default(0),
    mailboxHash: text("mailbox_hash").notNull(),
    createdAt: instant("created_at").notNull(),
    /** Later than `createdAt` when the overall cap holds it. */
    sendAt: instant("send_at").notNull(),
    expiresAt: instant("expires_at").notNull(),
  },
  (table) => [
    uniqueIndex("links_token").on(table.tokenHash),
    index("links_verification").on(table.verificationId),
    index("links_mailbox").on(table.mailboxHash, table.createdAt),
    index("links_send_at").on(table.sendAt),
  ],
);

/** The last day's wrong codes, which count against a mailbox whatever the account or the app. */
export const wrongCodes = pgTable(
  "wrong_codes",
  { mailboxHash: text("mailbox_hash").notNull(), createdAt: instant("created_at").notNull() },
  (table) => [index("wrong_codes_mailbox").on(table.mailboxHash), index("wrong_codes_created").on(table.createdAt)],
);

/** The Idempotency-Key of a create or a resend. */
export const verificationKeys = pgTable(
  "verification_keys",
  {
    keyHash: text("key_hash").primaryKey(),
    verificationId: uuid("verification_id").notNull(),
    digests: bytes("digests").$type<Sealed<Digests>>().notNull(),
  },
  (table) => [index("verification_keys_verification").on(table.verificationId)],
);

export type VerificationRow = typeof verifications.$inferSelect;
export type LinkRow = typeof links.$inferSelect;
