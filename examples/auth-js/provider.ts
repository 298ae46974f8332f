import type { EmailConfig } from "@auth/core/providers/email";
import { type Sendledger, SendledgerError } from "sendledger-sdk";

const MINUTES = 15;

/** Auth.js makes the link and judges it. Put this among its `providers`. */
export const sendledgerProvider = ({ messages }: Sendledger): EmailConfig => ({
  id: "sendledger",
  type: "email",
  name: "Email",
  maxAge: MINUTES * 60,
  async sendVerificationRequest({ identifier, url, expires }) {
    try {
      await messages.send({
        idempotencyKey: `magic-link:${crypto.randomUUID()}`,
        stream: "sign-in",
        to: identifier,
        template: "magic-link",
        data: { link: url, expiresInMinutes: MINUTES },
        collapseKey: "magic-link",
        expiresAt: expires.toISOString(),
      });
    } catch (error) {
      // A cap would tell a stranger that this mailbox gets sign-in mail.
      if (!(error instanceof SendledgerError && error.code === "mailbox_cap")) throw error;
    }
  },
});
