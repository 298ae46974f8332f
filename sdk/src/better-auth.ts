import type { Sendledger } from "./client";
import type { SendledgerError } from "./error";

// better-auth's types are written out as far as they are used, so that the SDK does not depend on it.

interface User {
  id: string;
  email: string;
}

interface Endpoint {
  request?: Request;
  headers?: Headers;
}

type Kind = "verification" | "passwordReset" | "magicLink" | "code";

export interface AuthMailOptions {
  /** In seconds. better-auth and the mail both go by these. Default: 3600 for the first two, 300 for the others. */
  expiresIn?: Partial<Record<Kind, number>>;
  /** Default: the first language of the browser that asked. */
  locale?: (reader: {
    email: string;
    headers: Headers | undefined;
  }) => string | undefined | Promise<string | undefined>;
  /** Hears of each failure that is kept from the person. Default: `console.error`, for all but a cap or a cooldown. */
  onError?: (error: unknown) => void;
}

/** Each key is the options for better-auth's setting or plugin of that name. */
export interface AuthMail {
  emailVerification: {
    expiresIn: number;
    sendVerificationEmail(data: { user: User; url: string }, request?: Request): Promise<void>;
    afterEmailVerification(user: User): Promise<void>;
  };
  emailAndPassword: {
    resetPasswordTokenExpiresIn: number;
    sendResetPassword(data: { user: User; url: string }, request?: Request): Promise<void>;
  };
  magicLink: {
    expiresIn: number;
    sendMagicLink(data: { email: string; url: string }, endpoint?: Endpoint): Promise<void>;
  };
  emailOTP: {
    expiresIn: number;
    sendVerificationOTP(data: { email: string; otp: string; type: string }, endpoint?: Endpoint): Promise<void>;
  };
}

interface SignInMail {
  template: string;
  data: { link: string } | { code: string };
  seconds: number;
  email: string;
  accountId?: string;
  /** Of one person's unsent mail for one purpose, only the newest goes. */
  purpose?: string;
}

// Not `instanceof`: an app may load the client as CommonJS and this file as ESM.
const refusalOf = (error: unknown): Partial<SendledgerError> => Object(error);

const isCap = (error: unknown): boolean => ["mailbox_cap", "resend_cooldown"].includes(refusalOf(error).code ?? "");

function logFailure(error: unknown): void {
  if (!isCap(error)) console.error("Sendledger did not take a request from better-auth.", error);
}

function browsersLocale({ headers }: { headers: Headers | undefined }): string | undefined {
  try {
    const { baseName } = new Intl.Locale(headers?.get("accept-language")?.split(/[,;]/)[0]?.trim() ?? "");
    return baseName.length <= 35 ? baseName : undefined;
  } catch {
    return undefined;
  }
}

const headersOf = (endpoint?: Endpoint): Headers | undefined => endpoint?.headers ?? endpoint?.request?.headers;

const after = (seconds: number): string => new Date(Date.now() + seconds * 1000).toISOString();

/**
 * better-auth makes each link and code, and judges it. Sendledger delivers it, with a key that has only `send`.
 *
 * Most of this mail goes only to accounts that exist, so an error in the answer would tell a stranger which do. Such
 * failures go to `onError`, and the person gets the usual answer.
 */
export function authMail({ messages, verifications }: Sendledger, options: AuthMailOptions = {}): AuthMail {
  const { verification = 3600, passwordReset = 3600, magicLink = 300, code = 300 } = options.expiresIn ?? {};
  const { locale = browsersLocale, onError = logFailure } = options;

  async function send(mail: SignInMail, headers: Headers | undefined): Promise<void> {
    const { template, data, seconds, email, accountId, purpose = template } = mail;
    await messages.send({
      // Operators can read a key, so it must not come from the token.
      idempotencyKey: `${template}:${crypto.randomUUID()}`,
      stream: "sign-in",
      to: email,
      accountId,
      template,
      data: { ...data, expiresInMinutes: Math.floor(seconds / 60) || undefined },
      locale: await locale({ email, headers }),
      collapseKey: `better-auth:${purpose}`,
      expiresAt: after(seconds),
    });
  }

  async function verify({ id, email }: User, link: string, headers: Headers | undefined): Promise<void> {
    const content = { link, locale: await locale({ email, headers }), expiresAt: after(verification) };
    await verifications.create({ accountId: id, email, ...content });
  }

  return {
    emailVerification: {
      expiresIn: verification,
      sendVerificationEmail: ({ user, url }, request) => verify(user, url, request?.headers).catch(onError),
      async afterEmailVerification({ id, email }) {
        await verifications.completeFor({ accountId: id, email }).catch((error) => {
          // An address that was proved by a code has no verification here.
          if (refusalOf(error).code !== "not_found") onError(error);
        });
      },
    },
    emailAndPassword: {
      resetPasswordTokenExpiresIn: passwordReset,
      sendResetPassword: ({ user: { id, email }, url }, request) =>
        send(
          { template: "password-reset", data: { link: url }, seconds: passwordReset, email, accountId: id },
          request?.headers,
        ).catch(onError),
    },
    magicLink: {
      expiresIn: magicLink,
      sendMagicLink: ({ email, url }, endpoint) =>
        send({ template: "magic-link", data: { link: url }, seconds: magicLink, email }, headersOf(endpoint)).catch(
          (error) => {
            // This goes to any address, so a failure can be shown. A cap cannot: resets count towards it.
            if (!isCap(error)) throw error;
            onError(error);
          },
        ),
    },
    emailOTP: {
      expiresIn: code,
      sendVerificationOTP: ({ email, otp, type }, endpoint) =>
        send(
          { template: "sign-in-code", data: { code: otp }, seconds: code, email, purpose: `${type}-code` },
          headersOf(endpoint),
        ).catch(onError),
    },
  };
}
