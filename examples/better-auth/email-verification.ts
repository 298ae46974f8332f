import type { BetterAuthOptions } from "better-auth";
import type { Sendledger } from "sendledger-sdk";

/** better-auth makes the link and judges it. Sendledger delivers it, and shows support what became of it. */
export const emailVerification = ({ verifications }: Sendledger): BetterAuthOptions["emailVerification"] => ({
  expiresIn: 3600,
  async sendVerificationEmail({ user, url }) {
    const expiresAt = new Date(Date.now() + 3600_000).toISOString();
    await verifications.create({ accountId: user.id, email: user.email, link: url, expiresAt });
  },
  async afterEmailVerification(user) {
    const [latest] = (await verifications.list({ accountId: user.id, limit: 1 })).items;
    if (latest) await verifications.complete(latest.id);
  },
});
