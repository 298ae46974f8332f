import { hashPassword, verifyPassword } from "better-auth/crypto";
import { and, eq, lte, sql } from "drizzle-orm";
import { z } from "zod";
import { credentials, signInAttempts } from "@/db/schema/access";
import { MINUTE } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { authOf, PASSWORD_PROVIDER } from "./auth";
import { recordWrongPassword } from "./failed-sign-ins";
import { loginOf } from "./login";
import { ensureFirstAdmin, passwordInput, requirePasswords, setPassword } from "./setup";
import { changingUsers, readUser } from "./users";

const ATTEMPTS_PER_WINDOW = 10;
const WINDOW_MS = 15 * MINUTE;

export const signInInput = z.object({ email: z.string().max(1000), password: z.string().max(1000) });
export const passwordChangeInput = z.strictObject({ current: z.string().max(1000), next: passwordInput });

/**
 * Counts before the password is checked, in one statement, so that guesses sent together cannot pass the limit. Gives
 * whether it is the last.
 */
async function spendAttempt({ db, clock }: Context, login: string): Promise<boolean> {
  const now = clock.now();
  await db.delete(signInAttempts).where(lte(signInAttempts.windowEndsAt, now));
  const [row] = await db
    .insert(signInAttempts)
    .values({ login, count: 1, windowEndsAt: now + WINDOW_MS })
    .onConflictDoUpdate({ target: signInAttempts.login, set: { count: sql`${signInAttempts.count} + 1` } })
    .returning();
  if (!row || row.count <= ATTEMPTS_PER_WINDOW) return row?.count === ATTEMPTS_PER_WINDOW;
  const retryAfterMs = row.windowEndsAt - now;
  const wait = `${Math.ceil(retryAfterMs / MINUTE)} min`;
  throw new Problem(
    "too_many_attempts",
    `Too many wrong passwords. Try again in ${wait}, or ask an admin for a new setup link.`,
    { retryAfterMs },
  );
}

/** Gives the Set-Cookie values of a new session. */
export async function signIn(ctx: Context, { email, password }: z.output<typeof signInInput>): Promise<string[]> {
  requirePasswords(ctx);
  // A sign-in can arrive between the port opening and the start-up making this user.
  await ensureFirstAdmin(ctx);
  const login = loginOf(ctx, email);
  const isLast = await spendAttempt(ctx, login);
  const response = await authOf(ctx).api.signInEmail({ body: { email: login, password }, asResponse: true });
  if (response.status >= 500) throw new Error(`Checking a password ended in ${response.status}.`);
  if (!response.ok) {
    await recordWrongPassword(ctx, login, isLast);
    throw new Problem("unauthenticated", "The address or the password is wrong.");
  }
  await ctx.db.delete(signInAttempts).where(eq(signInAttempts.login, login));
  return response.headers.getSetCookie();
}

/** Ends the session, and gives the Set-Cookie values that clear it. */
export async function signOut(ctx: Context, headers: Headers): Promise<string[]> {
  const response = await authOf(ctx).api.signOut({ headers, asResponse: true });
  return response.headers.getSetCookie();
}

/** Ends the user's other sessions. Guesses at the current password count against the same limit as sign-ins. */
export async function changePassword(
  ctx: Context,
  headers: Headers,
  { current, next }: z.output<typeof passwordChangeInput>,
): Promise<void> {
  requirePasswords(ctx);
  if (ctx.actor.kind !== "user") throw new Problem("forbidden", "A key has no password. Sign in as the user.");
  const user = await readUser(ctx, ctx.actor.id);
  const [held] = await ctx.db
    .select()
    .from(credentials)
    .where(and(eq(credentials.userId, user.id), eq(credentials.providerId, PASSWORD_PROVIDER)));
  if (!held?.password)
    throw new Problem("wrong_state", "You have no password yet. An admin can make you a setup link.");
  const isLast = await spendAttempt(ctx, user.email);
  if (!(await verifyPassword({ hash: held.password, password: current }))) {
    await recordWrongPassword(ctx, user.email, isLast);
    throw new Problem("invalid_field", "The current password is wrong.", { field: "current" });
  }
  await ctx.db.delete(signInAttempts).where(eq(signInAttempts.login, user.email));

  const [hash, here] = [await hashPassword(next), await authOf(ctx).api.getSession({ headers })];
  await changingUsers(ctx, async (tx) => {
    await setPassword(tx, user, hash, here?.session.id);
    await apply(tx, { audit: [{ action: "user.set_password", subjectId: user.id }] });
  });
}
