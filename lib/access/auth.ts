import type { BetterAuthPlugin } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { betterAuth } from "better-auth/minimal";
import { eq } from "drizzle-orm";
import { credentials, sessions, signInStates, users } from "@/db/schema/access";
import { DAY, SECOND } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { redact } from "@/lib/base/redact";
import { ROLES } from "@/lib/base/roles";
import type { Vault } from "@/lib/base/vault";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { userCaller } from "./permissions";

export const PASSWORD_PROVIDER = "credential";
export const OIDC_PROVIDER = "oidc";
const SESSION_LIFETIME_MS = 14 * DAY;

function recordSignIn(ctx: Context, userId: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const [user] = await tx.db
      .update(users)
      .set({ signedInAt: tx.clock.now() })
      .where(eq(users.id, userId))
      .returning();
    if (user)
      await apply({ ...tx, actor: userCaller(user) }, { audit: [{ action: "user.sign_in", subjectId: userId }] });
  });
}

export function createAuth(ctx: Context, plugins: BetterAuthPlugin[] = []) {
  const { environment } = ctx.settings;
  return betterAuth({
    baseURL: environment.url,
    secret: ctx.vault.derive("sessions"),
    database: drizzleAdapter(ctx.db, {
      provider: "pg",
      schema: { user: users, session: sessions, account: credentials, verification: signInStates },
    }),
    user: {
      additionalFields: {
        role: { type: [...ROLES], input: false },
        address: { type: "string", input: false, returned: false },
      },
    },
    emailAndPassword: { enabled: true, disableSignUp: true },
    session: { expiresIn: SESSION_LIFETIME_MS / SECOND, disableSessionRefresh: true },
    account: { updateAccountOnSignIn: false },
    plugins,
    databaseHooks: {
      session: { create: { after: ({ userId }) => recordSignIn(ctx, userId) } },
      // The issuer's tokens have done their work once the user is known, and an ID token spells out the address.
      account: {
        create: {
          before: async (account) => ({ data: { ...account, accessToken: null, refreshToken: null, idToken: null } }),
        },
      },
    },
    // Its own limits count by an address that any client can forge. See sign-in.ts.
    rateLimit: { enabled: false },
    onAPIError: { errorURL: `${environment.url}/sign-in` },
    telemetry: { enabled: false },
    logger: { level: "error", log: (_level, message) => ctx.log.warn(`sign-in: ${redact(String(message))}`) },
    advanced: {
      cookiePrefix: "sendledger",
      useSecureCookies: environment.url.startsWith("https:"),
      ipAddress: { disableIpTracking: true },
      database: { generateId: () => newId(ctx.clock.now()) },
    },
  });
}

export type Auth = ReturnType<typeof createAuth>;

const instances = new WeakMap<Vault, Auth>();

/**
 * better-auth checks passwords and keeps sessions. Its own routes are not mounted: users and roles change
 * only through our verbs, with their audit rows. The instance outlives the call, so never pass a transaction.
 */
export function authOf(ctx: Context): Auth {
  const auth = instances.get(ctx.vault) ?? createAuth(ctx);
  instances.set(ctx.vault, auth);
  return auth;
}
