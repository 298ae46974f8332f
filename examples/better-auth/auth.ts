import { betterAuth } from "better-auth";
import { memoryAdapter } from "better-auth/adapters/memory";
import { emailOTP, magicLink } from "better-auth/plugins";
import type { Sendledger } from "sendledger-sdk";
import { type AuthMailOptions, authMail } from "sendledger-sdk/better-auth";

export function createAuth(ledger: Sendledger, baseURL: string, options?: AuthMailOptions) {
  const mail = authMail(ledger, options);
  return betterAuth({
    baseURL,
    // In place of your database, and of a secret that outlives the process.
    database: memoryAdapter({ user: [], session: [], account: [], verification: [] }),
    secret: crypto.randomUUID(),

    emailVerification: { ...mail.emailVerification, autoSignInAfterVerification: true },
    emailAndPassword: { ...mail.emailAndPassword, enabled: true, requireEmailVerification: true },
    plugins: [magicLink(mail.magicLink), emailOTP(mail.emailOTP)],
  });
}
