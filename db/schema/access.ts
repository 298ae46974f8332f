import { boolean, index, integer, jsonb, pgTable, text, timestamp, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { ROLES, SCOPES } from "@/lib/base/roles";
import type { Sealed } from "@/lib/base/vault";
import { bytes, instant } from "../columns";

// better-auth reads and writes the first four tables, so their fields have its names and its Date objects.

const date = (name: string) => timestamp(name, { withTimezone: true });
const stamps = () => ({ createdAt: date("created_at").notNull(), updatedAt: date("updated_at").notNull() });
const owner = () =>
  text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" });

export const users = pgTable("users", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  /** A keyed hash in the form of an address; see `lib/access/login.ts`. */
  email: text("login").notNull().unique(),
  emailVerified: boolean("login_verified").notNull(),
  image: text("image"),
  ...stamps(),
  address: bytes("address").$type<Sealed<string>>().notNull(),
  role: text("role", { enum: ROLES }).notNull(),
  signedInAt: instant("signed_in_at"),
  /** The user or key that added them, or that last made them a setup link. */
  invitedBy: text("invited_by"),
});

export const sessions = pgTable(
  "sessions",
  {
    id: text("id").primaryKey(),
    userId: owner(),
    /** Useless alone: the cookie must also carry a signature by a key that the database does not hold. */
    token: text("token").notNull().unique(),
    expiresAt: date("expires_at").notNull(),
    ipAddress: text("ip_address"),
    userAgent: text("user_agent"),
    ...stamps(),
  },
  (table) => [index("sessions_user").on(table.userId)],
);

/** One way for a user to sign in: a password, or an identity at the OIDC issuer. */
export const credentials = pgTable(
  "credentials",
  {
    id: text("id").primaryKey(),
    userId: owner(),
    providerId: text("provider_id").notNull(),
    accountId: text("account_id").notNull(),
    password: text("password"),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    idToken: text("id_token"),
    accessTokenExpiresAt: date("access_token_expires_at"),
    refreshTokenExpiresAt: date("refresh_token_expires_at"),
    scope: text("scope"),
    ...stamps(),
  },
  (table) => [uniqueIndex("credentials_identity").on(table.providerId, table.accountId)],
);

/** An OIDC sign-in that has left for the issuer and not come back yet. */
export const signInStates = pgTable("sign_in_states", {
  id: text("id").primaryKey(),
  identifier: text("identifier").notNull(),
  value: text("value").notNull(),
  expiresAt: date("expires_at").notNull(),
  ...stamps(),
});

/** Password attempts for one address since its window opened, whether or not a user has that address. */
export const signInAttempts = pgTable("sign_in_attempts", {
  login: text("login").primaryKey(),
  count: integer("count").notNull(),
  windowEndsAt: instant("window_ends_at").notNull(),
});

/** A one-time link that sets a password. */
export const setupLinks = pgTable("setup_links", {
  tokenHash: text("token_hash").primaryKey(),
  /** Null for the link that makes the first admin. */
  userId: text("user_id").references(() => users.id, { onDelete: "cascade" }),
  expiresAt: instant("expires_at").notNull(),
});

export const apiKeys = pgTable("api_keys", {
  id: uuid("id").primaryKey(),
  createdAt: instant("created_at").notNull(),
  name: text("name").notNull(),
  keyHash: text("key_hash").notNull().unique(),
  /** The key's last characters, to tell it from others. */
  ending: text("ending").notNull(),
  scopes: text("scopes", { enum: SCOPES }).array().notNull(),
  /** It was printed at a start, so it stops working once a real provider is set. */
  sandboxOnly: boolean("sandbox_only").notNull(),
  /** Null sees every app. */
  app: text("app"),
  /** The stream of mail that names none, by SMTP and through the Resend-shaped route. */
  stream: text("stream"),
  /** The user or key that made it. It outlives them, so it is no reference. */
  createdBy: jsonb("created_by").$type<{ id: string; name: string }>(),
  usedAt: instant("used_at"),
  revokedAt: instant("revoked_at"),
  expiresAt: instant("expires_at"),
});

export type UserRow = typeof users.$inferSelect;
export type ApiKeyRow = typeof apiKeys.$inferSelect;
