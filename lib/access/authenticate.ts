import { createHash, timingSafeEqual } from "node:crypto";
import { users } from "@/db/schema/access";
import type { Context } from "@/lib/ledger/context";
import { findKey, wasIssued } from "./api-keys";
import { authOf } from "./auth";
import { refuseCrossOrigin } from "./origins";
import { type Caller, keyCaller, userCaller } from "./permissions";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function bearerToken(headers: Headers): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

export function isSecret(given: string | undefined, secret: string | undefined): boolean {
  return given !== undefined && secret !== undefined && timingSafeEqual(digest(given), digest(secret));
}

const ENVIRONMENT_KEY = keyCaller({ id: "environment", name: "SENDLEDGER_API_KEY", scopes: ["admin"] });

/** The person whose session cookie these headers carry. The role is read each time, so a change holds at once. */
export async function signedInUser(ctx: Context, headers: Headers): Promise<Caller | null> {
  if (!headers.has("cookie")) return null;
  const session = await authOf(ctx)
    .api.getSession({ headers })
    .catch(async (error: unknown) => {
      // better-auth hides why a query failed. If the database is down, this says so.
      await ctx.db.select({ id: users.id }).from(users).limit(1);
      throw error;
    });
  return session && userCaller(session.user);
}

/** Apps keep their own key under the same variable, so one that strays into the server's environment gains nothing. */
export const callerWithKey = async (ctx: Context, key: string): Promise<Caller | null> =>
  isSecret(key, ctx.settings.environment.apiKey) && !(await wasIssued(ctx, key)) ? ENVIRONMENT_KEY : findKey(ctx, key);

/** Who is asking, or null if the request proves nobody. */
export async function authenticate(ctx: Context, request: Request): Promise<Caller | null> {
  const token = bearerToken(request.headers);
  if (token) return callerWithKey(ctx, token);
  const user = await signedInUser(ctx, request.headers);
  if (user) refuseCrossOrigin(ctx.settings.environment, request);
  return user;
}
