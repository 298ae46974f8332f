import { hashPassword } from "better-auth/crypto";
import { and, eq, gt, isNull, lte, ne, or } from "drizzle-orm";
import { z } from "zod";
import { credentials, sessions, setupLinks, signInAttempts, type UserRow, users } from "@/db/schema/access";
import { DAY } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { newId, newToken } from "@/lib/base/ids";
import { addressInput, parseInput } from "@/lib/base/parse";
import { SYSTEM } from "@/lib/ledger/actor";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { PASSWORD_PROVIDER } from "./auth";
import { actorNameInput, userCaller } from "./permissions";
import { addUser, changingUsers, hasUsers, newUserInput, readUser } from "./users";

const LINK_LIFETIME_MS = 3 * DAY;

export const passwordInput = z
  .string()
  .min(8, "must be 8 characters or more")
  .max(128, "must be 128 characters at most");

export function requirePasswords({ settings: { oidc } }: Context): void {
  if (oidc?.only) throw new Problem("forbidden", `Passwords are turned off here. Sign in with ${oidc.label}.`);
}

export const setupInput = z.strictObject({
  token: z.string().max(200),
  password: passwordInput.optional().describe("Required, unless only single sign-on is allowed."),
  name: actorNameInput.optional().describe("For the first admin."),
  email: addressInput.optional().describe("For the first admin."),
});

async function storeLink({ db, vault, clock, settings }: Context, userId: string | null): Promise<string> {
  const token = newToken("slv");
  await db.delete(setupLinks).where(lte(setupLinks.expiresAt, clock.now()));
  await db
    .insert(setupLinks)
    .values({ tokenHash: vault.hash("token", token), userId, expiresAt: clock.now() + LINK_LIFETIME_MS });
  return `${settings.environment.url}/setup?token=${token}`;
}

/** A link with which this user chooses a password. It replaces their earlier ones. */
export function issueSetupLink(ctx: Context, userId: string): Promise<string> {
  return changingUsers(ctx, async (tx) => {
    const { name } = await readUser(tx, userId);
    await tx.db.delete(setupLinks).where(eq(setupLinks.userId, userId));
    await tx.db.update(users).set({ invitedBy: tx.actor.id, emailVerified: true }).where(eq(users.id, userId));
    await apply(tx, { audit: [{ action: "user.issue_link", subjectId: userId, detail: { name } }] });
    return storeLink(tx, userId);
  });
}

export function inviteUser(
  ctx: Context,
  input: z.output<typeof newUserInput>,
): Promise<{ user: UserRow; setupUrl: string }> {
  return changingUsers(ctx, async (tx) => {
    const user = await addUser(tx, input);
    return { user, setupUrl: await storeLink(tx, user.id) };
  });
}

/** Null once there is a user. Each process that starts before then prints its own, and the first one used ends them all. */
export async function firstAdminLink(ctx: Context): Promise<string | null> {
  return (await hasUsers(ctx)) ? null : storeLink(ctx, null);
}

/** Whom a link is for: a user, or null for the first admin. Undefined if the link does not work. */
export async function readSetupLink(ctx: Context, token: string): Promise<UserRow | null | undefined> {
  const [link] = await ctx.db
    .select()
    .from(setupLinks)
    .where(and(eq(setupLinks.tokenHash, ctx.vault.hash("token", token)), gt(setupLinks.expiresAt, ctx.clock.now())));
  if (link?.userId) return readUser(ctx, link.userId);
  return link && !(await hasUsers(ctx)) ? null : undefined;
}

/** Ends the user's sessions and links too, since whoever held the old password may hold those. */
export async function setPassword(
  { db, clock }: Context,
  user: UserRow,
  password: string,
  keptSession = "",
): Promise<void> {
  const now = new Date(clock.now());
  await db
    .insert(credentials)
    .values({
      id: newId(clock.now()),
      userId: user.id,
      providerId: PASSWORD_PROVIDER,
      accountId: user.id,
      password,
      createdAt: now,
      updatedAt: now,
    })
    .onConflictDoUpdate({ target: [credentials.providerId, credentials.accountId], set: { password, updatedAt: now } });
  await db.delete(sessions).where(and(eq(sessions.userId, user.id), ne(sessions.id, keptSession)));
  await db.delete(setupLinks).where(or(eq(setupLinks.userId, user.id), isNull(setupLinks.userId)));
  await db.delete(signInAttempts).where(eq(signInAttempts.login, user.email));
}

async function requireSetupLink(ctx: Context, token: string): Promise<UserRow | null> {
  const user = await readSetupLink(ctx, token);
  if (user !== undefined) return user;
  throw new Problem("link_expired", "This link has been used or has expired. Ask an admin for a new one.");
}

export async function completeSetup(
  ctx: Context,
  { token, password, name, email }: z.output<typeof setupInput>,
): Promise<UserRow> {
  // Checked first as well, so that a stranger cannot make us compute hashes.
  if (await requireSetupLink(ctx, token)) requirePasswords(ctx);
  // Under single sign-on alone, the first admin's link only says who they are.
  const hash = ctx.settings.oidc?.only
    ? null
    : await hashPassword(parseInput(z.object({ password: passwordInput }), { password }).password);
  return changingUsers({ ...ctx, actor: SYSTEM }, async (tx) => {
    const invited = await requireSetupLink(tx, token);
    const user =
      invited ?? (await addUser(tx, parseInput(newUserInput, { name, email: email?.address, role: "admin" })));
    if (hash === null) return user;
    await setPassword(tx, user, hash);
    await apply({ ...tx, actor: userCaller(user) }, { audit: [{ action: "user.set_password", subjectId: user.id }] });
    return user;
  });
}

/** Makes the admin that the environment names, if there is no user yet. Any number of processes may call it at once. */
export async function ensureFirstAdmin(ctx: Context): Promise<void> {
  const { admin } = ctx.settings.environment;
  if (!admin || (await hasUsers(ctx))) return;
  const hash = await hashPassword(admin.password);
  await changingUsers({ ...ctx, actor: SYSTEM }, async (tx) => {
    if (await hasUsers(tx)) return;
    await setPassword(
      tx,
      await addUser(tx, parseInput(newUserInput, { name: "Admin", email: admin.email, role: "admin" })),
      hash,
    );
  });
}

export const setupUrlView = z
  .url()
  .describe("Sets the user's password. It works once, for three days, and is shown only here.");
