import { betterAuth } from "better-auth";
import { memoryAdapter } from "better-auth/adapters/memory";
import type { Sendledger } from "sendledger-sdk";
import { emailVerification } from "./email-verification";

export const createAuth = (ledger: Sendledger, baseURL: string) =>
  betterAuth({
    baseURL,
    // In place of your database, and of a secret that outlives the process.
    database: memoryAdapter({ user: [], session: [], account: [], verification: [] }),
    secret: crypto.randomUUID(),
    emailAndPassword: { enabled: true, requireEmailVerification: true },
    emailVerification: emailVerification(ledger),
  });
