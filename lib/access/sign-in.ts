import { eq, lte, sql } from "drizzle-orm";
import { z } from "zod";
import { signInAttempts } from "@/db/schema/access";
import { MINUTE } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import { authOf, OIDC_PROVIDER } from "./auth";
import { loginOf } from "./login";
import { ensureFirstAdmin } from "./setup";

const ATTEMPTS_PER_WINDOW = 10;
const WINDOW_MS = 15 * MINUTE;

export const signInInput = z.object({ email: z.string().max(1000), password: z.string().max(1000) });

/** Counts before the password is checked, in one statement, so that guesses sent together cannot pass the limit. */
async function spendAttempt({ db, clock }: Context, login: string): Promise<void> {
  const now = clock.now();
  await db.delete(signInAttempts).where(lte(signInAttempts.windowEndsAt, now));
  const [row] = await db
    .insert(signInAttempts)
    .values({ login, count: 1, windowEndsAt: now + WINDOW_MS })
    .onConflictDoUpdate({ target: signInAttempts.login, set: { count: sql`${signInAttempts.count} + 1` } })
    .returning();
  if (!row || row.count <= ATTEMPTS_PER_WINDOW) return;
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
  // A sign-in can arrive between the port opening and the start-up making this user.
  await ensureFirstAdmin(ctx);
  const login = loginOf(ctx, email);
  await spendAttempt(ctx, login);
  const response = await authOf(ctx).api.signInEmail({ body: { email: login, password }, asResponse: true });
  if (response.status >= 500) throw new Error(`Checking a password ended in ${response.status}.`);
  if (!response.ok) throw new Problem("unauthenticated", "The address or the password is wrong.");
  await ctx.db.delete(signInAttempts).where(eq(signInAttempts.login, login));
  return response.headers.getSetCookie();
}

/** Ends the session, and gives the Set-Cookie values that clear it. */
export async function signOut(ctx: Context, headers: Headers): Promise<string[]> {
  const response = await authOf(ctx).api.signOut({ headers, asResponse: true });
  return response.headers.getSetCookie();
}

function requireOidc({ settings }: Context): void {
  if (!settings.oidc)
    throw new Problem("not_found", `Single sign-on is off. Add an oidc section to ${settings.source}.`);
}

/** Where to send the browser, and the cookies that tie its return to this request. */
export async function startOidc(ctx: Context, next: string): Promise<{ url: string; cookies: string[] }> {
  requireOidc(ctx);
  const response = await authOf(ctx).api.signInSocial({
    body: { provider: OIDC_PROVIDER, callbackURL: `${ctx.settings.environment.url}${next}` },
    asResponse: true,
  });
  if (!response.ok)
    throw new Problem("upstream_failed", "The single sign-on service did not answer. Try again, or use a password.");
  const { url } = z.object({ url: z.string() }).parse(await response.json());
  return { url, cookies: response.headers.getSetCookie() };
}

/** Answers with a redirect: to the page that was asked for, or to the sign-in page with an `error`. */
export async function finishOidc(ctx: Context, request: Request): Promise<Response> {
  requireOidc(ctx);
  await ensureFirstAdmin(ctx);
  return authOf(ctx).handler(request);
}
